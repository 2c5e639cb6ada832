import { isIPv4 } from 'node:net';
import ipaddr from 'ipaddr.js';
import { LRUCache } from 'lru-cache';
import { SECOND } from '#core';

const FREE_GUESSES = 30;
const MS_PER_GUESS = SECOND;
const LONGEST_WAIT_MS = 5 * SECOND;
const MOST_NETWORKS = 10_000;

/** What counts as one caller. An IPv6 host can use any address of its /64, and some proxies add the caller's port. */
export function networkOf(address = ''): string {
  if (isIPv4(address)) return address;
  const bare = /^\[(.*)]|^([\d.]+):\d+$/.exec(address)?.slice(1).join('') ?? address;
  if (!ipaddr.isValid(bare)) return 'unknown';
  const parsed = ipaddr.process(bare);
  if (parsed.kind() === 'ipv4') return parsed.toString();
  return `${ipaddr.IPv6.networkAddressFromCIDR(`${parsed.toString()}/64`).toString()}/64`;
}

/** Gives each network a burst of guesses, and then one a second, however many it makes at once. */
export class GuessLimit {
  /** When each network will have its whole burst again. */
  private readonly restoredAt = new LRUCache<string, number>({ max: MOST_NETWORKS });

  /** Takes the next turn, and gives the milliseconds until it. Takes none, and gives undefined, if that is too long. */
  takeTurn(network: string, now = performance.now()): number | undefined {
    const restoredAt = Math.max(this.restoredAt.get(network) ?? now, now) + MS_PER_GUESS;
    const waitMs = Math.max(restoredAt - now - FREE_GUESSES * MS_PER_GUESS, 0);
    if (waitMs > LONGEST_WAIT_MS) return undefined;
    this.restoredAt.set(network, restoredAt);
    return waitMs;
  }
}
