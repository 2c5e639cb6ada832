import { HooklineError, type Schemas } from '@hookline/sdk';

type Fault = NonNullable<Schemas['Problem']['errors']>[number];

/** What the screens call the API's fields. Any other field is called by its own words. */
const FIELD_NAMES: Partial<Record<string, string>> = {
  api_version: 'Version',
  body: 'What was entered',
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
    .replace(/_json$/, '')
    .replace('webhook', 'endpoint')
    .replaceAll('_', ' ');
  return FIELD_NAMES[words.replaceAll(' ', '_')] ?? words.charAt(0).toUpperCase() + words.slice(1);
}

/** What went wrong, in the screen's words. Only an operator can use the details of the service's own faults. */
export function explain(error: Error, isOperator: boolean): string {
  if (!(error instanceof HooklineError)) return sentenceOf(error);
  const { code, errors = [], status } = error.problem;
  if (code === 'invalid_fields') {
    return errors.map((fault) => `${nameOfField(fieldOf(fault))}: ${describe(fault)}`).join(' ');
  }
  if (isOperator || !(error.isUnreachable || status >= 500)) return sentenceOf(error);
  return 'The service cannot be reached, or has a fault. Try again in a moment.';
}

/** What the API said about one field of the body, or about a part of it. */
export function faultIn(error: Error | null, name: string): string | undefined {
  const fault = problemOf(error)?.errors?.find((fault) => fieldOf(fault) === name);
  return fault && describe(fault);
}

function fieldOf({ field }: Fault): string {
  return field.split('.')[0] ?? '';
}

/** A part, such as a header's name, is the user's own text. A place in a list means nothing on the screen. */
function describe(fault: Fault): string {
  const part = fault.field.slice(fieldOf(fault).length + 1);
  return sentenceOf(/^\d*$/.test(part) ? fault : { message: `“${part}” ${fault.message}` });
}
