import createClient, { defaultPathSerializer, type Client } from 'openapi-fetch';
import { HooklineError, problemOf } from './hookline-error.js';
import type { CallOptions, Method, Schemas } from './operations.js';

const READ_TIMEOUT_MS = 30_000;
/** A test send waits for its receiver, and a rotation of the encryption key for every webhook. */
const WRITE_TIMEOUT_MS = 300_000;

export interface Input extends CallOptions {
  path?: Record<string, unknown>;
  query?: Record<string, unknown>;
  /** Bytes go as they are, and anything else as JSON. */
  body?: unknown;
  /** Gives the answer as it was written. */
  asText?: true;
}

interface AnyOperation {
  parameters: Pick<Input, 'path' | 'query'>;
  requestBody?: { content: { 'application/json': object } };
  responses: { 200: { content: { 'application/json': string } } };
}

/** Makes one request, and turns every way in which it can fail into a `HooklineError`. */
export class Transport {
  private readonly http: Client<Record<string, Record<Method, AnyOperation>>>;

  constructor(
    private readonly url: string,
    key: string,
  ) {
    this.http = createClient({
      baseUrl: url,
      headers: { authorization: `Bearer ${key}` },
      // Following one would turn a POST into a GET, which could pass for success.
      redirect: 'manual',
      bodySerializer: (body: unknown) => (ArrayBuffer.isView(body) ? body : JSON.stringify(body)),
      pathSerializer: fillPath,
    });
  }

  async send(method: Method, route: string, input: Input): Promise<unknown> {
    const {
      path,
      query,
      body,
      signal,
      timeoutMs = method === 'get' ? READ_TIMEOUT_MS : WRITE_TIMEOUT_MS,
    } = input;
    signal?.throwIfAborted();
    // A request keeps its listener until it is collected, so it never gets the caller's long-lived signal.
    const attempt = new AbortController();
    const abort = (): void => attempt.abort();
    const timer = setTimeout(() => attempt.abort(new Error(`no answer in ${timeoutMs / 1000} s`)), timeoutMs);
    signal?.addEventListener('abort', abort);
    try {
      const { data, error, response } = await this.http.request(method, route, {
        params: { path, query },
        body: body as object | undefined,
        headers: {
          'idempotency-key': input.idempotencyKey,
          'if-match': input.ifMatch,
          'if-none-match': input.ifNoneMatch,
        },
        parseAs: 'text',
        signal: attempt.signal,
      });
      const isDocument = /json|yaml|csv/.test(response.headers.get('content-type') ?? '');
      return input.asText && response.ok && isDocument ? data : this.read(response, data, error);
    } catch (error) {
      signal?.throwIfAborted();
      throw error instanceof HooklineError ? error : this.noAnswerError(error);
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
    }
  }

  private read(response: Response, text: string | undefined, error: unknown): unknown {
    if (response.status === 204) return undefined;
    const answer = response.ok ? parseObject(text) : undefined;
    if (answer) return answer;

    const { status, statusText, headers } = response;
    const retryAfterMs = Number(headers.get('retry-after')) * 1000 || undefined;
    if (isProblem(error)) throw new HooklineError(error, { retryAfterMs });
    const location = headers.get('location');
    const detail = `Something other than Hookline's API answered ${status} at ${this.url}${location ? `, pointing to ${location}` : ''}.`;
    throw new HooklineError(problemOf(status, statusText, detail), { isUnreachable: true, retryAfterMs });
  }

  private noAnswerError(cause: unknown): HooklineError {
    const detail = `Hookline does not answer at ${this.url} (${reasonOf(cause)}).`;
    return new HooklineError(problemOf(0, 'No answer', detail), { isUnreachable: true, cause });
  }
}

/** An empty or dotted segment would make the URL that of another route. The API takes `.` and `..` after a space. */
function fillPath(route: string, values: Record<string, unknown>): string {
  const segments = Object.entries(values).map(([name, value]): [string, unknown] => {
    if (value === '') throw new HooklineError(problemOf(400, 'Bad Request', `${name} cannot be "" in a URL`));
    return [name, value === '.' || value === '..' ? ` ${value}` : value];
  });
  return defaultPathSerializer(route, Object.fromEntries(segments));
}

function parseObject(text = ''): object | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === 'object' && value !== null ? value : undefined;
  } catch {
    return undefined;
  }
}

function isProblem(body: unknown): body is Schemas['Problem'] {
  const { status, detail } = (body ?? {}) as Record<string, unknown>;
  return typeof status === 'number' && typeof detail === 'string';
}

/** The error of `fetch` says only that it failed. Its cause says why. */
function reasonOf(error: unknown): string {
  const { cause, code, message } = error as { cause?: unknown; code?: unknown; message?: string };
  if (cause) return reasonOf(cause);
  return typeof code === 'string' ? code : (message ?? String(error));
}
