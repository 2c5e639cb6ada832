import { MINUTE, SECOND, echoesOf, type Failure } from '#core';
import type { Grant } from './token-response.js';

export interface Token {
  /** The value of the Authorization header. */
  authorization: string;
  /** What would give it away in a response. */
  echoes: string[];
  renewAt: number;
  expiresAt: number;
  /** When it came, if it was asked for because the receiver rejected the one before. */
  replacedAt: number | undefined;
  /** The receiver has responded to it with something other than a 401. */
  wasAccepted: boolean;
  failure?: undefined;
}

export type TokenOutcome = Token | { failure: Failure };

/** The share of a token's life after which it is renewed. */
const RENEW_AFTER = 0.75;
/** A token is given up this long before it expires, or a tenth of its life if that is less, for the request's way. */
const MARGIN_MS = 30 * SECOND;
const SHORTEST_USE_MS = SECOND;
/** The wait after a failed request, which doubles. */
const BACKOFF = { firstMs: SECOND, longestMs: 30 * SECOND, longestAskedMs: 5 * MINUTE };
/** How long a replacement is kept although the receiver rejects it too. */
const KEEP_REPLACEMENT = { onceAcceptedMs: SECOND, neverAcceptedMs: 30 * SECOND };

const REVOKED_AGAIN: Failure = {
  code: 'oauth.token_revoked',
  message: 'The endpoint responded with 401 to a token that it had accepted a moment before.',
};

/** One webhook's token. However many deliveries need one, it has one request out at a time, and spaces those that fail. */
export class TokenSource {
  private token: Token | undefined;
  private request: Promise<TokenOutcome> | undefined;
  private backoff: { failure: Failure; count: number; until: number } | undefined;

  constructor(
    private readonly requestToken: () => Promise<Grant>,
    private readonly now: () => number = () => performance.now(),
  ) {}

  /** Gives a promise only if the caller has to wait. A test send `isUrgent`: it asks even just after a failure. */
  get({ isUrgent = false } = {}): TokenOutcome | Promise<TokenOutcome> {
    const { token, backoff } = this;
    const now = this.now();
    const isBackingOff = backoff !== undefined && now < backoff.until;
    if (token && now < token.expiresAt) {
      if (now >= token.renewAt && !isBackingOff) void this.ask('renewal');
      return token;
    }
    return isBackingOff && !isUrgent ? { failure: backoff.failure } : this.ask('renewal');
  }

  /** For a token that got a 401. Undefined if a fresh one has just got the same, so that the 401 stands. */
  replace(rejected: Token): TokenOutcome | Promise<TokenOutcome> | undefined {
    if (rejected !== this.token) return this.get();
    const age = this.now() - (rejected.replacedAt ?? -Infinity);
    if (!rejected.wasAccepted && age < KEEP_REPLACEMENT.neverAcceptedMs) return undefined;
    if (age < KEEP_REPLACEMENT.onceAcceptedMs) return { failure: REVOKED_AGAIN };
    this.token = undefined;
    const { backoff } = this;
    return backoff && this.now() < backoff.until ? { failure: backoff.failure } : this.ask('replacement');
  }

  private ask(reason: 'renewal' | 'replacement'): Promise<TokenOutcome> {
    return (this.request ??= this.obtain(reason).finally(() => (this.request = undefined)));
  }

  private async obtain(reason: 'renewal' | 'replacement'): Promise<TokenOutcome> {
    const askedAt = this.now();
    const grant = await this.requestToken();
    const now = this.now();
    if (grant.failure) {
      const count = (this.backoff?.count ?? 0) + 1;
      const backoffMs = Math.min(BACKOFF.firstMs * 2 ** (count - 1), BACKOFF.longestMs);
      const waitMs = Math.max(backoffMs, Math.min(grant.waitMs, BACKOFF.longestAskedMs));
      this.backoff = { failure: grant.failure, count, until: now + waitMs };
      return { failure: grant.failure };
    }
    const { value, lifetimeMs } = grant;
    const after = (ms: number): number => Math.max(askedAt + ms, now + SHORTEST_USE_MS);
    this.backoff = undefined;
    this.token = {
      authorization: `Bearer ${value}`,
      echoes: echoesOf({ value }),
      renewAt: after(lifetimeMs * RENEW_AFTER),
      expiresAt: after(lifetimeMs - Math.min(MARGIN_MS, lifetimeMs / 10)),
      replacedAt: reason === 'replacement' ? now : undefined,
      wasAccepted: false,
    };
    return this.token;
  }
}
