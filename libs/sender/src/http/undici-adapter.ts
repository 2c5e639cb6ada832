import { AxiosHeaders, type AxiosAdapter } from 'axios';
import { LRUCache } from 'lru-cache';
import { RoundTrip } from './round-trip.js';
import type { ConnectionPool } from '../connections/connection-pool.js';
import { parseTarget, withTls, type Target } from '../target.js';
import type { TlsSettings } from '../tls/tls-settings.js';

const MAX_PARSED_URLS = 20_000;
const NO_HEADERS = new AxiosHeaders();

/**
 * All of a request but its URL and timeout, which travels as axios's `data`. axios passes a class instance through
 * untouched, whereas copying and normalising `headers` more than doubles its cost per request.
 */
export class RequestData {
  constructor(
    readonly headers: Record<string, string>,
    readonly body: Buffer,
    readonly tls: TlsSettings | undefined,
    readonly tenant: string,
    readonly signal: AbortSignal | undefined,
    readonly method: string,
    readonly keepsBody: boolean,
  ) {}
}

/** Sends a `RequestData` with undici's `dispatch`. The response's `data` is the `Answer`. */
export function undiciAdapter(pool: ConnectionPool): AxiosAdapter {
  const targets = new LRUCache<string, Target>({ max: MAX_PARSED_URLS });

  function targetOf(url: string): Target {
    let target = targets.get(url);
    if (!target) targets.set(url, (target = parseTarget(url)));
    return target;
  }

  return (config) =>
    new Promise((resolve) => {
      const target = targetOf(config.url ?? '');
      const { headers, body, tls, tenant, signal, method, keepsBody } = config.data as RequestData;
      const origin = tls ? withTls(target.origin, tls) : target.origin;
      const request = { method, path: target.path, headers, body };
      new RoundTrip(pool, origin, pool.useOf(tenant), request, keepsBody, (answer) => {
        resolve({ data: answer, status: answer.status ?? 0, statusText: '', headers: NO_HEADERS, config });
      }).start(config.timeout ?? 0, signal);
    });
}
