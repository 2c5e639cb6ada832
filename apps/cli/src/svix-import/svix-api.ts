import { z } from 'zod';
import { SECOND, readJson, writeJson } from '#core';
import type { Address } from '../client/connection.js';
import { EXIT, Failure, type ExitCode } from '../client/exit-code.js';
import { CallFailure, type Retrier } from './retrier.js';

const TIMEOUT_MS = 60 * SECOND;
const PAGE_SIZE = 250;

const errorBody = z.object({
  detail: z.union([z.string(), z.array(z.object({ loc: z.array(z.coerce.string()), msg: z.string() }))]),
});

export type SvixReader = Pick<SvixApi, 'get' | 'list'>;

/** A client of Svix's API, as Svix or Hookline serves it. Numbers keep their digits. */
export class SvixApi {
  constructor(
    private readonly server: 'Svix' | 'Hookline',
    private readonly address: Address,
    private readonly retrier: Retrier,
  ) {}

  /** Undefined for 404. */
  async get<Item>(path: string, schema: z.ZodType<Item>): Promise<Item | undefined> {
    const text = await this.call('GET', path).catch((error: unknown) => {
      if (!(error instanceof CallFailure) || error.status !== 404) throw error;
    });
    if (text === undefined) return undefined;
    const { data, error } = schema.safeParse(parse(text));
    if (!error) return data;
    const field = error.issues[0]?.path.join('.');
    throw new Failure(
      `The response to GET ${this.urlOf(path)} is not one of Svix's API${field ? `: ${field} is wrong` : ''}.`,
    );
  }

  /** Every page of a list, oldest first, so that what is added meanwhile comes last. A 404 is thrown. */
  async *list<Item>(
    path: string,
    item: z.ZodType<Item>,
    query: Record<string, string> = {},
  ): AsyncGenerator<Item, void> {
    const schema = z.object({ data: z.array(item), iterator: z.string().nullish(), done: z.boolean() });
    const params = new URLSearchParams({ limit: String(PAGE_SIZE), order: 'ascending', ...query });
    for (;;) {
      const page = await this.get(`${path}?${params.toString()}`, schema);
      if (!page) throw this.failure(`responded 404 to GET ${this.urlOf(path)}`, 404);
      yield* page.data;
      if (page.done) return;
      // If the list ended here, the items after this page would be treated as deleted.
      if (!page.iterator || page.iterator === params.get('iterator')) {
        throw new Failure(`The list at ${this.urlOf(path)} is not done, but has no next page.`);
      }
      params.set('iterator', page.iterator);
    }
  }

  async put(path: string, body: object): Promise<void> {
    await this.call('PUT', path, writeJson(body));
  }

  private call(method: string, path: string, body?: string): Promise<string> {
    return this.retrier.run(async () => {
      const { response, text } = await this.send(method, path, body);
      if (response.ok) return text;
      const { status, headers } = response;
      const reason =
        status < 400 ? 'a redirect is not followed, so give the address that it leads to' : detailOf(text);
      throw this.failure(
        `responded ${status} to ${method} ${this.urlOf(path)}${reason && `: ${reason}`}`,
        status,
        retryAfterOf(headers),
      );
    });
  }

  private async send(
    method: string,
    path: string,
    body?: string,
  ): Promise<{ response: Response; text: string }> {
    try {
      const response = await fetch(`${this.address.url}/api/v1/${path}`, {
        method,
        body,
        headers: {
          authorization: `Bearer ${this.address.key}`,
          ...(body && { 'content-type': 'application/json' }),
        },
        // The token goes only to the address that was given.
        redirect: 'manual',
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      return { response, text: await response.text() };
    } catch (error) {
      const { cause, message } = error as Error & { cause?: NodeJS.ErrnoException };
      throw this.failure(
        `does not respond at ${this.address.url} (${cause?.code ?? cause?.message ?? message})`,
        0,
      );
    }
  }

  private failure(what: string, status: number, retryAfterMs?: number): CallFailure {
    // A gateway's error can quote the request.
    const message = `${this.server} ${what.replaceAll(this.address.key, '…').replace(/\.$/, '')}.`;
    return new CallFailure(message, status, this.exitCodeOf(status), retryAfterMs);
  }

  private exitCodeOf(status: number): ExitCode {
    if (status === 401 || status === 403) return EXIT.keyRefused;
    return this.server === 'Hookline' && (status === 0 || status > 501) ? EXIT.unreachable : EXIT.failed;
  }

  private urlOf(path: string): string {
    return `${this.address.url}/api/v1/${path.replace(/\?.*/, '')}`;
  }
}

/** A parser's error would quote the text, which can hold a secret. */
function parse(text: string): unknown {
  try {
    return readJson(text);
  } catch {
    return undefined;
  }
}

function detailOf(errorText: string): string {
  const { detail = '' } = errorBody.safeParse(parse(errorText)).data ?? {};
  if (typeof detail === 'string') return detail;
  return detail.map(({ loc, msg }) => `${loc.slice(1).join('.')} ${msg}`.trim()).join('; ');
}

/** `Retry-After` is seconds or a date. */
function retryAfterOf(headers: Headers): number | undefined {
  const text = headers.get('retry-after') ?? '';
  const waitMs = /^[\d.]+$/.test(text) ? Number(text) * SECOND : Date.parse(text) - Date.now();
  return waitMs > 0 ? waitMs : undefined;
}
