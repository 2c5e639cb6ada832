import { HooklineError, type Schemas } from '@hookline/sdk';

type Fault = NonNullable<Schemas['Problem']['errors']>[number];

/** By the API's path for each field. */
export type FieldNames = Partial<Record<string, string>>;

/** The fields whose members each have a control of their own. */
const GROUPS = ['auth', 'batch', 'destination'];

/** What the screens call the API's fields. Any other field is called by its own words. */
const FIELD_NAMES: FieldNames = {
  api_version: 'Version',
  auth: 'Authentication',
  'auth.client_id': 'Client ID',
  'auth.token_url': 'Token URL',
  'auth.username': 'User name',
  batch: 'Batches',
  'batch.max_events': 'Most events in a batch',
  'batch.max_wait': 'Longest wait',
  body: 'What was entered',
  'destination.type': 'Type',
  expires_at: 'Expires',
  headers: 'Custom headers',
  last_error: 'Error',
  max_concurrency: 'Requests at once',
  ordered: 'Keep order',
  rate_limit: 'Requests a second',
  response_status: 'HTTP status',
  retry_client_errors: 'Retry 4xx answers',
  schema: 'JSON Schema',
  since: 'From',
  tls: 'TLS settings',
  type: 'Event type',
  url: 'URL',
};

/** The API's details are lower-case clauses. One that starts with a name, such as `data.total`, keeps its case. */
export function sentenceOf({ message }: { message: string }): string {
  const start = message.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase());
  return /[.?!]$/.test(message) ? start : `${start}.`;
}

export function problemOf(error: Error | null): Schemas['Problem'] | undefined {
  return error instanceof HooklineError ? error.problem : undefined;
}

export function statusOf(error: Error | null): number | undefined {
  return problemOf(error)?.status;
}

export function nameOfField(field: string): string {
  const words = field
    .replace(/^.*\./, '')
    .replace(/_json$/, '')
    .replace('webhook', 'endpoint')
    .replaceAll('_', ' ');
  return (
    FIELD_NAMES[field] ??
    FIELD_NAMES[words.replaceAll(' ', '_')] ??
    words.charAt(0).toUpperCase() + words.slice(1)
  );
}

/** What went wrong, in the screen's words. Only an operator can use the details of the service's own faults. */
export function explain(error: Error, isOperator: boolean, names: FieldNames = {}): string {
  if (!(error instanceof HooklineError)) return sentenceOf(error);
  const { code, errors = [], status } = error.problem;
  if (code === 'invalid_fields') {
    return errors
      .map((fault) => `${names[fieldOf(fault)] ?? nameOfField(fieldOf(fault))}: ${describe(fault, names)}`)
      .join(' ');
  }
  if (isOperator || !(error.isUnreachable || status >= 500)) return sentenceOf(error);
  return 'The service cannot be reached, or has a fault. Try again in a moment.';
}

/** What the API said about one field of the body, or about a part of it. */
export function faultIn(error: Error | null, name: string, names: FieldNames = {}): string | undefined {
  const fault = problemOf(error)?.errors?.find((fault) => fieldOf(fault) === name);
  return fault && describe(fault, names);
}

function fieldOf({ field }: Fault): string {
  const path = field.split('.');
  return path.slice(0, GROUPS.includes(path[0] ?? '') ? 2 : 1).join('.');
}

/** A part, such as a header's name, is the user's own text. A place in a list means nothing on the screen. */
function describe(fault: Fault, names: FieldNames): string {
  const part = fault.field.slice(fieldOf(fault).length + 1);
  // A destination's message may name another of its fields.
  const message = fault.message.replace(
    /\b[a-z]+(_[a-z]+)+\b/g,
    (name) => names[`destination.${name}`] ?? name,
  );
  return sentenceOf({ message: /^\d*$/.test(part) ? message : `“${part}” ${message}` });
}
