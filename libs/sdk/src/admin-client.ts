import type { paths } from './api-types.js';
import { HooklineError } from './hookline-error.js';
import { jsonArrayOf } from './json-array.js';
import type {
  AnswerOf,
  Arguments,
  ItemOf,
  ListPath,
  Method,
  Page,
  PathFor,
  QueryOf,
  Schemas,
} from './operations.js';
import { pause } from './pause.js';
import { Transport, type Input } from './transport.js';

const USUAL_RETRY_AFTER_MS = 1000;

export interface AdminClientOptions {
  /** Hookline's address, without `/api`. */
  url: string;
  key: string;
  /** How long a call waits out 429 and 503. 30 s unless set. */
  patienceMs?: number;
}

type Call<M extends Method> = <Path extends PathFor<M>>(
  route: Path,
  ...input: Arguments<M, Path>
) => Promise<AnswerOf<M, Path>>;

/** Hookline's admin API, typed from its OpenAPI document. A call that fails throws a `HooklineError`. */
export class AdminClient {
  /** How often a change is sent again at once if its answer is lost, since that may hold a secret shown only once. */
  protected readonly repeatsAfterLoss: number = 1;
  readonly get = this.callFor('get');
  readonly post = this.callFor('post');
  readonly put = this.callFor('put');
  readonly patch = this.callFor('patch');
  readonly delete = this.callFor('delete');
  private readonly transport: Transport;
  private readonly patienceMs: number;

  constructor({ url, key, patienceMs = 30_000 }: AdminClientOptions) {
    this.transport = new Transport(url, key);
    this.patienceMs = patienceMs;
  }

  /** Every item of a list, fetched as it is needed. `limit` is the size of a page. */
  async *list<Path extends ListPath>(
    route: Path,
    ...[input]: Arguments<'get', Path>
  ): AsyncGenerator<ItemOf<Path>, void> {
    const { query, ...rest } = (input ?? {}) as Input;
    // A search can give a short or empty page before its last.
    for (let cursor = query?.cursor; cursor !== null;) {
      const page = (await this.call('get', route, { ...rest, query: { ...query, cursor } })) as Page<
        ItemOf<Path>
      >;
      yield* page.data;
      cursor = page.next_cursor;
    }
  }

  /** Publishes an event that is JSON already, so that its `data` keeps its bytes. Gives its id. */
  async publish(json: Uint8Array, signal?: AbortSignal): Promise<string> {
    const answer = await this.call('post', '/api/events', { body: json, signal });
    return (answer as { data: { id: string } }).data.id;
  }

  /** Publishes up to 10,000 such events, or 8 MiB, in one call. Gives each one's result, in their order. */
  async publishAll(events: Uint8Array[], signal?: AbortSignal): Promise<Schemas['BatchResults']> {
    const body = jsonArrayOf(events);
    return (await this.call('post', '/api/events', { body, signal })) as Schemas['BatchResults'];
  }

  /** The public types as an OpenAPI document. It is text, so that its numbers stay exact. */
  async exportCatalogue(query: QueryOf<'/api/catalogue'> = {}): Promise<string> {
    return (await this.call('get', '/api/catalogue', { query, asText: true })) as string;
  }

  /** A month's usage as CSV that is safe in a spreadsheet. */
  async exportUsage(query: Omit<QueryOf<'/api/usage'>, 'format'> = {}): Promise<string> {
    return (await this.call('get', '/api/usage', {
      query: { ...query, format: 'csv' },
      asText: true,
    })) as string;
  }

  /** Takes an OpenAPI document's text, as JSON or YAML. */
  async importCatalogue(
    document: string,
    query?: paths['/api/catalogue/import']['post']['parameters']['query'],
  ): Promise<Schemas['ImportedEventType'][]> {
    const body = new TextEncoder().encode(document);
    const answer = await this.call('post', '/api/catalogue/import', { query, body });
    return (answer as AnswerOf<'post', '/api/catalogue/import'>).data;
  }

  private callFor<M extends Method>(method: M): Call<M> {
    return ((route: string, input?: Input) => this.call(method, route, input)) as Call<M>;
  }

  protected async call(method: Method, route: string, given: Input = {}): Promise<unknown> {
    // In publishing, a key would decide the events' ids, so that is left to the caller.
    const needsKey = method !== 'get' && route !== '/api/events';
    const input = needsKey
      ? { ...given, idempotencyKey: given.idempotencyKey ?? newIdempotencyKey() }
      : given;
    const isSafe = method === 'get' || input.idempotencyKey !== undefined;
    const deadline = Date.now() + this.patienceMs;
    let lossesLeft = input.idempotencyKey === undefined ? 0 : this.repeatsAfterLoss;
    for (;;) {
      try {
        return await this.transport.send(method, route, input);
      } catch (error) {
        if (!(error instanceof HooklineError)) throw error;
        const isLost = error.isUnreachable && error.status !== 503;
        if (isLost && lossesLeft-- > 0 && Date.now() < deadline) continue;
        // A 429 comes before any work. A 503 can come after a change that took effect.
        const isRepeatable = error.status === 429 || ((error.status === 503 || error.isUnderWay) && isSafe);
        const waitMs = error.retryAfterMs ?? USUAL_RETRY_AFTER_MS;
        if (!isRepeatable || Date.now() + waitMs > deadline) throw error;
        await pause(waitMs, input.signal);
      }
    }
  }
}

/** A page that is served over plain HTTP has no `crypto.randomUUID`. */
export function newIdempotencyKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join('-');
}
