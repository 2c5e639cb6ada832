// Reads what a token server says. Its own words are never kept, since they can repeat a credential.
import { DAY, MINUTE, SECOND, requestedWaitMs, type Answer, type Failure, type FailureCode } from '#core';

export type Grant = { value: string; lifetimeMs: number; failure?: undefined } | NoGrant;

export interface NoGrant {
  failure: Failure;
  /** How long the server asked us to wait, or 0. */
  waitMs: number;
}

const LONGEST_TOKEN = 16 * 1024;
const FITS_A_HEADER = /^[!-~]+$/;
/** These need a proof with each request. Servers spell "bearer" in many ways, so any other type is taken for it. */
const BOUND_TYPES = /^(dpop|mac|pop)$/i;
const UNSTATED_LIFETIME_MS = 10 * MINUTE;

/** Those of RFC 6749 and RFC 8707, and Auth0's for an audience that is not granted. */
const KNOWN_ERRORS = new Set([
  ...['invalid_request', 'invalid_client', 'invalid_grant', 'unauthorized_client', 'unsupported_grant_type'],
  ...['invalid_scope', 'invalid_target', 'access_denied'],
]);

export function grantOf(answer: Answer, now: number): Grant {
  const { status, failure } = answer;
  if (status === null || failure) return unanswered(failure);
  const fields = fieldsOf(answer);
  // A few servers report an error with a 200.
  const isGranted = status >= 200 && status < 300 && !fields.error;
  if (!isGranted) return { failure: failureOf(status, fields.error), waitMs: requestedWaitMs(answer, now) };

  const { access_token: value, token_type: type, expires_in: expiresIn } = fields;
  if (typeof value !== 'string' || value === '') return badResponse('has no access_token');
  if (value.length > LONGEST_TOKEN) return badResponse(`has a token of over ${LONGEST_TOKEN} characters`);
  if (!FITS_A_HEADER.test(value)) return badResponse('has a token that cannot be sent in a header');
  if (typeof type === 'string' && BOUND_TYPES.test(type)) {
    return badResponse('has a token that is not a bearer token');
  }
  const seconds = typeof expiresIn === 'string' || typeof expiresIn === 'number' ? Number(expiresIn) : 0;
  return { value, lifetimeMs: seconds > 0 ? Math.min(seconds * SECOND, DAY) : UNSTATED_LIFETIME_MS };
}

function fieldsOf({ excerpt }: Answer): Record<string, unknown> {
  // This also removes a byte order mark.
  const text = excerpt?.toString().trim() ?? '';
  try {
    return { ...(JSON.parse(text) as object) };
  } catch {
    // Servers that are older than the standard respond with a form.
    return Object.fromEntries(new URLSearchParams(text));
  }
}

function failureOf(status: number, given: unknown): Failure {
  const error = typeof given === 'string' && KNOWN_ERRORS.has(given) ? given : undefined;
  const message = `The token server responded with ${status}${error ? ` (${error})` : ''}.`;
  return { code: codeOf(status, error), message, details: error ? { error } : undefined };
}

function codeOf(status: number, error: string | undefined): FailureCode {
  if (error === 'invalid_client' || status === 401) return 'oauth.credentials';
  if (status >= 500 || status === 408 || status === 429) return 'oauth.unavailable';
  return status >= 300 && status < 400 ? 'oauth.bad_response' : 'oauth.rejected';
}

function unanswered(cause: Failure | null): NoGrant {
  const code = cause?.code.startsWith('blocked.') ? 'blocked.token_url' : 'oauth.unreachable';
  const message = `The token request failed. ${cause?.message.replace('receiver', 'server') ?? ''}`.trim();
  return { failure: { code, message }, waitMs: 0 };
}

function badResponse(fault: string): NoGrant {
  return {
    failure: { code: 'oauth.bad_response', message: `The token server's response ${fault}.` },
    waitMs: 0,
  };
}
