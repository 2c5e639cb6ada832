import { Pool } from 'undici';
import type { Service } from '../job.js';

export const HTTP_CALLS_AT_ONCE = 64;

export const DELIVERED = 'hookline_attempts_total{result="delivered"}';

export type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';

export interface Reply {
  status: number;
  text: string;
  retryAfterSeconds: number | undefined;
}

/** Calls a service with its admin key, unless a call is given another. */
export class Api {
  readonly url: string;
  private readonly pool: Pool;
  private readonly adminKey: string;

  /** With `connections` null, each call that is under way has one of its own. */
  constructor({ url, adminKey }: Service, connections: number | null = HTTP_CALLS_AT_ONCE) {
    this.url = url;
    this.pool = new Pool(new URL(url).origin, { connections });
    this.adminKey = adminKey;
  }

  async request(method: Method, path: string, payload?: object, key: string = this.adminKey): Promise<Reply> {
    const body = payload && JSON.stringify(payload);
    const headers = { authorization: `Bearer ${key}`, ...(body && { 'content-type': 'application/json' }) };
    const response = await this.pool.request({ method, path, headers, body });
    const retryAfter = response.headers['retry-after'];
    return {
      status: response.statusCode,
      text: await response.body.text(),
      retryAfterSeconds: retryAfter === undefined ? undefined : Number(retryAfter),
    };
  }

  /** Gives the answer's text, and throws unless the call succeeded. */
  async call(method: Method, path: string, payload?: object, key?: string): Promise<string> {
    const { status, text } = await this.request(method, path, payload, key);
    if (status >= 300) throw new Error(`${method} ${path} answered ${status}: ${text}`);
    return text;
  }

  /** Gives the `data` of a call's answer. */
  async data<Data>(method: Method, path: string, payload?: object): Promise<Data> {
    return (JSON.parse(await this.call(method, path, payload)) as { data: Data }).data;
  }

  /** Closes the connections, which fails the calls under way and all later ones. */
  hangUp(): Promise<void> {
    return this.pool.destroy();
  }

  /** One series of `/metrics`, written with its labels. */
  async metric(series: string): Promise<number> {
    const lines = (await this.call('GET', '/metrics')).split('\n');
    const line = lines.find((candidate) => candidate.startsWith(`${series} `));
    if (!line) throw new Error(`/metrics has no ${series}.`);
    return Number(line.slice(series.length));
  }
}
