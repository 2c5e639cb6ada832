import pRetry, { AbortError } from 'p-retry';
import { request } from 'undici';
import type { Fleet } from './fleet.js';

const TIMEOUT_MS = 5000;

export const FOR_EVER = { retries: Infinity, minTimeout: 100, maxTimeout: 500, randomize: true };

interface Answer {
  data: unknown;
  next_cursor?: string | null;
  /** The time of the try that succeeded. */
  sentAt: number;
}

/** A client of Hookline's API that tries again after anything but a 4xx, as a publisher should. */
export class Api {
  constructor(
    private readonly fleet: Fleet,
    private readonly adminKey: string,
    private readonly signal: AbortSignal,
  ) {}

  /** The same client, which also gives up once `signal` aborts. */
  until(signal: AbortSignal): Api {
    return new Api(this.fleet, this.adminKey, AbortSignal.any([this.signal, signal]));
  }

  /** Every page of a list. */
  async list<Item>(path: string, cursor?: string): Promise<Item[]> {
    const page = await this.call('GET', cursor ? `${path}?cursor=${encodeURIComponent(cursor)}` : path);
    return [
      ...(page.data as Item[]),
      ...(page.next_cursor ? await this.list<Item>(path, page.next_cursor) : []),
    ];
  }

  call(method: 'GET' | 'POST' | 'PATCH', path: string, body?: string): Promise<Answer> {
    const tryOnce = async (): Promise<Answer> => {
      const server = this.fleet.members('api').at(-1);
      if (!server) throw new Error('No process serves the API.');
      const sentAt = performance.now();
      const { statusCode, body: answer } = await request(server.url + path, {
        method,
        body,
        headers: { authorization: `Bearer ${this.adminKey}`, 'content-type': 'application/json' },
        headersTimeout: TIMEOUT_MS,
        bodyTimeout: TIMEOUT_MS,
      });
      const text = await answer.text();
      if (statusCode < 300) return { ...(JSON.parse(text) as Answer), sentAt };
      const problem = `${method} ${path} answered ${statusCode}: ${text}`;
      throw statusCode < 500 ? new AbortError(problem) : new Error(problem);
    };
    return pRetry(tryOnce, { ...FOR_EVER, signal: this.signal });
  }
}
