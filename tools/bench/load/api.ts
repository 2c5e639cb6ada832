import { Pool } from 'undici';
import type { Service } from '../job.js';

export const HTTP_CALLS_AT_ONCE = 64;

export const DELIVERED = 'hookline_attempts_total{result="delivered"}';

/** Calls a service with its admin key, unless a call is given another. */
export class Api {
  readonly url: string;
  private readonly pool: Pool;
  private readonly adminKey: string;

  constructor({ url, adminKey }: Service) {
    this.url = url;
    this.pool = new Pool(new URL(url).origin, { connections: HTTP_CALLS_AT_ONCE });
    this.adminKey = adminKey;
  }

  async call(
    method: 'GET' | 'POST' | 'PATCH',
    path: string,
    payload?: object,
    key: string = this.adminKey,
  ): Promise<string> {
    const body = payload && JSON.stringify(payload);
    const headers = { authorization: `Bearer ${key}`, 'content-type': 'application/json' };
    const response = await this.pool.request({ method, path, headers, body });
    const text = await response.body.text();
    if (response.statusCode >= 300) {
      throw new Error(`${method} ${path} answered ${response.statusCode}: ${text}`);
    }
    return text;
  }

  /** One series of `/metrics`, written with its labels. */
  async metric(series: string): Promise<number> {
    const lines = (await this.call('GET', '/metrics')).split('\n');
    const line = lines.find((candidate) => candidate.startsWith(`${series} `));
    if (!line) throw new Error(`/metrics has no ${series}.`);
    return Number(line.slice(series.length));
  }
}
