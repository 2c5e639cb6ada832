import type { RecordWithTtl } from 'node:dns';
import { CANCELLED, NODATA, NOTFOUND, Resolver, SERVFAIL, TIMEOUT } from 'node:dns/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { codeOf, dnsFailure, SendFailure } from '../failure.js';
import { SystemNames } from './system-names.js';

const MAX_CACHED_HOSTS = 10_000;
/** Of each family. A reply can hold thousands, and each is cached and checked. */
const MAX_ADDRESSES = 32;
const MAX_TTL_SECONDS = 300;
const SYSTEM_NAMES_TTL_MS = 5000;
/** How long one family's addresses wait for the other's. Many machines can reach only IPv4. */
const WAIT_FOR_AAAA_MS = 50;
const WAIT_FOR_A_MS = 1000;

/** What one query gave. A name with no such record has neither records nor an error. */
interface Reply {
  records: RecordWithTtl[];
  error?: unknown;
}

const NO_REPLY: Reply[] = [{ records: [], error: { code: TIMEOUT } }];

/** Looks hosts up with c-ares. getaddrinfo runs on a few threads, where slow names hold up all the others. */
export class HostResolver {
  private readonly dns = new Resolver();
  private readonly cache = new LRUCache<string, string[]>({ max: MAX_CACHED_HOSTS });
  private readonly underWay = new Map<string, Promise<readonly string[]>>();
  private systemNames: { value: Promise<SystemNames>; readAt: number } | undefined;
  private closed = false;

  constructor(
    servers: readonly string[],
    private readonly readSystemNames = (): Promise<SystemNames> =>
      SystemNames.read({ searchDomains: servers.length === 0 }),
  ) {
    if (servers.length > 0) this.dns.setServers(servers);
  }

  /**
   * The host's addresses, at least one. A silent server is asked again until `signal` aborts.
   * @throws SendFailure
   */
  async resolve(host: string, signal: AbortSignal): Promise<readonly string[]> {
    for (;;) {
      try {
        return this.cache.get(host) ?? (await this.sharedLookUp(host));
      } catch (error) {
        if (error instanceof SendFailure) throw error;
        if (codeOf(error) !== TIMEOUT || signal.aborted) throw dnsFailure(host, error);
      }
    }
  }

  close(): void {
    this.closed = true;
    this.dns.cancel();
  }

  private sharedLookUp(host: string): Promise<readonly string[]> {
    let lookup = this.underWay.get(host);
    if (!lookup) {
      lookup = this.lookUp(host).finally(() => this.underWay.delete(host));
      this.underWay.set(host, lookup);
    }
    return lookup;
  }

  private async lookUp(host: string): Promise<readonly string[]> {
    const systemNames = await this.currentSystemNames();
    const known = systemNames.addressesOf(host);
    if (known) return known;

    const errors: unknown[] = [];
    for (const name of systemNames.namesToQuery(host)) {
      if (this.closed) throw dnsFailure(host, { code: CANCELLED });
      const isSearch = name !== host;
      // As in glibc, any error but SERVFAIL skips the other search domains, and the host is still asked for as it is.
      if (isSearch && errors.some((error) => codeOf(error) !== SERVFAIL)) continue;
      const query = this.queryBothFamilies(name, (complete) => this.remember(host, complete));
      const replies = await (isSearch
        ? Promise.race([query, sleep(systemNames.timeoutMs, NO_REPLY, { ref: false })])
        : query);
      const addresses = addressesIn(replies);
      if (addresses.length > 0) return addresses;
      const failed = replies.find((reply) => reply.error);
      // The host may well exist, so trying it in a search domain next could reach another.
      if (failed && !isSearch) throw failed.error;
      if (failed) errors.push(failed.error);
    }
    throw errors.length > 0
      ? errors[0]
      : new SendFailure('dns.no_address', `DNS has no address for ${host}.`);
  }

  /** Does not wait long for the slower of the A and AAAA replies. `onComplete` gets both once they are in. */
  private queryBothFamilies(name: string, onComplete: (replies: Reply[]) => void): Promise<Reply[]> {
    const a = replyTo(this.dns.resolve4(name, { ttl: true }));
    const aaaa = replyTo(this.dns.resolve6(name, { ttl: true }));
    const both = Promise.all([a, aaaa]);
    void both.then(onComplete);
    const aloneAfter = async (query: Promise<Reply>, waitMs: number): Promise<Reply[]> => {
      const reply = await query;
      return reply.records.length > 0 ? sleep(waitMs, [reply], { ref: false }) : both;
    };
    return Promise.race([both, aloneAfter(a, WAIT_FOR_AAAA_MS), aloneAfter(aaaa, WAIT_FOR_A_MS)]);
  }

  private remember(host: string, replies: Reply[]): void {
    const ttls = replies.flatMap(({ records }) => records.map(({ ttl }) => ttl));
    if (ttls.length === 0 || replies.some((reply) => reply.error)) return;
    const ttlSeconds = Math.min(MAX_TTL_SECONDS, ...ttls);
    if (ttlSeconds > 0) this.cache.set(host, addressesIn(replies), { ttl: ttlSeconds * 1000 });
  }

  private currentSystemNames(): Promise<SystemNames> {
    const now = performance.now();
    if (!this.systemNames || now - this.systemNames.readAt > SYSTEM_NAMES_TTL_MS) {
      this.systemNames = { value: this.readSystemNames(), readAt: now };
    }
    return this.systemNames.value;
  }
}

async function replyTo(query: Promise<RecordWithTtl[]>): Promise<Reply> {
  try {
    return { records: (await query).slice(0, MAX_ADDRESSES) };
  } catch (error) {
    const code = codeOf(error);
    return code === NOTFOUND || code === NODATA ? { records: [] } : { records: [], error };
  }
}

function addressesIn(replies: Reply[]): string[] {
  return replies.flatMap(({ records }) => records.map(({ address }) => address));
}
