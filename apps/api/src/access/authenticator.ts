import { hash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { LRUCache } from 'lru-cache';
import { Log, Metrics, type KeyRefusal } from '#runtime';
import { Problem } from '../http/problem.js';
import { SIGN_IN_TOKEN, SignIns } from '../sign-in/sign-ins.js';
import { bearerOf, hasExpired, type Key } from './caller.js';
import { GuessLimit, networkOf } from './guess-limit.js';
import { Keyring, STORED_KEY } from './keyring.js';
import { RefusalLog } from './refusal-log.js';

const SHORTEST_ADMIN_KEY = 32;

const REFUSALS: Record<KeyRefusal, [status: number, detail: string]> = {
  invalid: [401, 'the key is not valid'],
  expired: [401, 'the key has expired'],
  signed_out: [401, 'the sign-in has ended; sign in again'],
  slowed: [429, 'too many wrong keys have come from this address; try again shortly'],
};

/**
 * Identifies the key of a request. It counts, logs and slows the keys that it refuses.
 *
 * A stored key is 192 random bits, so it is looked up at once and no flood can keep a valid one out. Only the admin key
 * is chosen by a person. A possible admin key is delayed before it is compared, or a quick response would confirm a guess.
 */
@Injectable()
export class Authenticator {
  private readonly guesses = new GuessLimit();
  /** Hashes of rejected keys. A client that repeats a wrong key is not guessing, so it uses no turns. */
  private readonly wrongKeys = new LRUCache<string, true>({ max: 10_000 });
  /** Networks that have sent the admin key. They are not delayed, so wrong guesses from one cannot lock it out. */
  private readonly adminNetworks = new LRUCache<string, true>({ max: 10_000 });
  private readonly refusals: RefusalLog;

  constructor(
    private readonly keyring: Keyring,
    private readonly signIns: SignIns,
    private readonly metrics: Metrics,
    log: Log,
  ) {
    this.refusals = new RefusalLog(log, {
      one: 'refused a key',
      rest: 'refused more keys in the last minute',
    });
  }

  async require(request: FastifyRequest): Promise<Key> {
    const secret = bearerOf(request.headers);
    if (SIGN_IN_TOKEN.test(secret)) {
      return (await this.signIns.identify(request, secret)) ?? this.refuse(request, 'signed_out');
    }
    const key = STORED_KEY.test(secret)
      ? await this.keyring.identify(secret)
      : await this.identifyAdmin(request, secret);
    if (key) return hasExpired(key) ? this.refuse(request, 'expired') : key;
    await this.slowIfNew(request, secret);
    return this.refuse(request, 'invalid');
  }

  private async identifyAdmin(request: FastifyRequest, secret: string): Promise<Key | null> {
    if (secret.length < SHORTEST_ADMIN_KEY) return null;
    const network = networkOf(request.ip);
    if (this.adminNetworks.get(network)) return this.keyring.asAdmin(secret);
    if (this.wrongKeys.get(hash('sha256', secret))) return null;

    const waitMs = this.takeTurn(request);
    // Not awaiting here records the network before a concurrent request from it can take a turn.
    if (waitMs > 0) await sleep(waitMs);
    const key = this.keyring.asAdmin(secret);
    if (key) this.adminNetworks.set(network, true);
    else this.wrongKeys.set(hash('sha256', secret), true);
    return key;
  }

  private async slowIfNew(request: FastifyRequest, wrongKey: string): Promise<void> {
    const digest = hash('sha256', wrongKey);
    if (this.wrongKeys.get(digest)) return;
    this.wrongKeys.set(digest, true);
    await sleep(this.takeTurn(request));
  }

  private takeTurn(request: FastifyRequest): number {
    return this.guesses.takeTurn(networkOf(request.ip)) ?? this.refuse(request, 'slowed');
  }

  private refuse({ ip, method, routeOptions }: FastifyRequest, reason: KeyRefusal): never {
    this.metrics.refusedKeys.inc({ reason });
    // The route's pattern, since its path can hold a key.
    this.refusals.add({ address: networkOf(ip), reason }, { route: `${method} ${routeOptions.url}` });
    throw new Problem(...REFUSALS[reason]);
  }
}
