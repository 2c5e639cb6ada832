import { AxiosHeaders, type AxiosAdapter } from 'axios';
import { LRUCache } from 'lru-cache';
import { RoundTrip } from './round-trip.js';
import type { ConnectionPool } from '../connections/connection-pool.js';
import { parseTarget, withTls, type Target } from '../target.js';
import type { TlsSettings } from '../tls/tls-settings.js';

const MAX_PARSED_URLS = 20_000;
const NO_HEADERS = new AxiosHeaders();

export interface OutboundRequest {
  url: string;
  headers: Record<string, string>;
  body: Buffer;
  /** For the whole attempt, from the DNS lookup to the answer's last byte. */
  timeoutMs: number;
  /** Pass the same object for as long as the settings last, and never change it. */
  tls?: TlsSettings;
  /** Whose request it is. Tenants take turns at handshakes, and each has a bound on what is kept for it. */
  tenant?: string;
  /** Ends the attempt early. */
  signal?: AbortSignal;
  /** POST unless given. */
  method?: string;
  /** For an answer that a program reads: its `excerpt` is then up to 64 KiB of the body, exactly as it came. */
  keepsBody?: boolean;
}

/**
 * Carries a request as axios's `data`. axios passes a class instance through untouched, whereas copying and normalising
 * the request's fields more than doubles its cost.
 */
export class RequestData {
  constructor(readonly request: OutboundRequest) {}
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
      const { request } = config.data as RequestData;
      const { url, headers, body, tls, tenant = '', method = 'POST', keepsBody = false } = request;
      const target = targetOf(url);
      const origin = tls ? withTls(target.origin, tls) : target.origin;
      const options = { method, path: target.path, headers, body };
      new RoundTrip(pool, origin, pool.useOf(tenant), options, keepsBody, (answer) => {
        resolve({ data: answer, status: answer.status ?? 0, statusText: '', headers: NO_HEADERS, config });
      }).start(request.timeoutMs, request.signal);
    });
}
