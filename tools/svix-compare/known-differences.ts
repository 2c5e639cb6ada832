import type { Difference } from './comparison.js';

interface KnownDifference {
  reason: string;
  /** The names of the calls that it is confined to. */
  calls?: RegExp;
  field: RegExp;
  /** What each server must have given. */
  values: (svix: unknown, hookline: unknown) => boolean;
}

const are =
  (...expected: [svix: unknown, hookline: unknown]): KnownDifference['values'] =>
  (svix, hookline) =>
    svix === expected[0] && hookline === expected[1];
const areText = (...values: unknown[]): boolean => values.every((value) => typeof value === 'string');
const isAdded = (svix: unknown): boolean => svix === undefined;

/** Svix's `loc` has the names in its source code, and fillers where it knows none. */
function isRougherLocation(svix: unknown, hookline: unknown): boolean {
  const inCamelCase = String(svix).replace(/_(\w)/g, (_, letter: string) => letter.toUpperCase());
  return ['', '?', '__all__'].includes(String(svix)) || inCamelCase === hookline;
}

function status(svix: number, hookline: number, calls: RegExp, reason: string): KnownDifference {
  return { reason, calls, field: /^status$/, values: are(svix, hookline) };
}

/** docs/svix.md lists these for users. */
export const KNOWN_DIFFERENCES: KnownDifference[] = [
  {
    reason: "Responses also have the fields of Svix's hosted API and of its 1.x clients",
    field: /^body(\.data\.\d+)?\.(rateLimit|filterTypes|version|tags|deliverAt|groupName|featureFlags)$/,
    values: isAdded,
  },
  {
    reason: "A destination has its endpoint's metadata, and a task its progress",
    calls: /destinations|^recover an endpoint$/,
    field: /^body\.data(\.\d+\.metadata)?$/,
    values: isAdded,
  },
  { reason: 'An application with no uid has null for it', field: /\.uid$/, values: are(undefined, null) },
  {
    reason: "Errors are in Hookline's own words",
    field: /^body\.detail(\.\d+\.(msg|type))?$/,
    values: areText,
  },
  {
    reason: "An error's loc has the API's names for fields",
    field: /\.loc\.[12]$/,
    values: isRougherLocation,
  },
  {
    reason: "An error's loc names the field at fault, once",
    calls: /^too long a page|broken JSON$|a bad eventId$/,
    field: /\.loc\.[12]$/,
    values: (_, hookline) => hookline === undefined || hookline === 'eventId',
  },
  {
    reason: 'An unknown path gets an error body',
    calls: /unknown path$/,
    field: /^body$/,
    values: (svix) => svix === '',
  },
  status(400, 422, /^send a bad parameter|a type with none$/, 'Bad input always gets 422'),
  status(
    200,
    422,
    /^send an unknown|a feature flag$/,
    'What is unknown or cannot be honoured is not ignored',
  ),
  status(202, 422, /a short retention$/, "A payload cannot be kept for less than the tenant's retention"),
  status(201, 422, /^reuse a key for/, 'An idempotency key is for one request'),
  status(202, 409, /^reuse a key of/, 'An idempotency key is for one message'),
  status(409, 202, /^repeat an eventId with a new key$/, "A message's idempotency key is not stored"),
  status(201, 409, /first uid$/, "An application's first uid stays its tenant's id"),
  status(
    422,
    201,
    /uid like an id$|a bad schema$|an unknown event type$/,
    'Hookline accepts any uid, any object as a schema and any event type',
  ),
  status(
    422,
    202,
    /^publish with no channels$|from long ago$/,
    'Hookline accepts an empty list of channels, and a recovery of any length',
  ),
  status(422, 200, /^clear an application's name$/, 'Null counts as left out where a field cannot be null'),
  status(
    204,
    200,
    /^rotate /,
    "A rotation gives the new secret, which Svix's latest client for Python needs",
  ),
  status(204, 409, /^rotate within a grace period$/, 'Only two secrets sign at once'),
  status(
    202,
    404,
    /^resend to an endpoint that was left out$/,
    'A resend repeats a delivery, and makes no new one',
  ),
  status(202, 409, /^resend to a disabled endpoint$/, 'Nothing is resent to a disabled endpoint'),
  status(200, 403, /^a portal token gets its application$/, "A tenant's record is for operators"),
  status(501, 204, /^log out$/, "Svix's open server cannot log out"),
  {
    reason: "A portal link opens Hookline's portal",
    calls: /^get a portal link/,
    field: /^body\.url$/,
    values: areText,
  },
  {
    reason: "A task is one of Hookline's jobs, and may have finished by the response",
    calls: /^recover an endpoint$/,
    field: /^body\.(id|status)$/,
    values: (_, hookline) => /^job_|^finished$/.test(String(hookline)),
  },
  {
    reason: "An example is one of Hookline's test events",
    calls: /example$|ping$/,
    field: /\.(svix-)?id$/,
    values: (_, hookline) => String(hookline).startsWith('hookline_test_'),
  },
  {
    reason: 'The response to an example has its payload',
    calls: /^send (an example|a ping)$/,
    field: /^body\.payload\./,
    values: isAdded,
  },
  {
    reason: "Svix's open server ignores the order of event types",
    calls: /^list event types, descending$/,
    field: /^body\.data\./,
    values: areText,
  },
  {
    reason: "Svix's open server says done on every page of destinations",
    calls: /page of destinations$/,
    field: /^body\.done$/,
    values: are(true, false),
  },
  {
    reason: 'A URL is not normalised',
    calls: /URL with no path$/,
    field: /^body\.url$/,
    values: (svix, hookline) => svix === `${String(hookline)}/`,
  },
  {
    reason: 'Expunging a message erases its attempts',
    calls: /attempts of an expunged message$/,
    field: /^body\./,
    values: (_, hookline) => hookline === undefined || hookline === null,
  },
  { reason: 'What set an attempt off is not stored', field: /\.triggerType$/, values: are(1, 0) },
  {
    reason: 'Statistics count whole minutes',
    calls: /statistics until a time$/,
    field: /^body\.fail$/,
    values: (svix, hookline) => Number(hookline) > Number(svix),
  },
];

export function knownAs({ call, field, svix, hookline }: Difference): KnownDifference | undefined {
  return KNOWN_DIFFERENCES.find(
    (known) => (known.calls?.test(call) ?? true) && known.field.test(field) && known.values(svix, hookline),
  );
}
