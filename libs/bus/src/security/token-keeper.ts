import { DAY, SECOND } from '#core';
import type { Token } from './tokens.js';

const SHORTEST_PAUSE_MS = SECOND;
const LONGEST_RETRY_PAUSE_MS = 30 * SECOND;

/** Holds one token, and renews it in the background halfway through its life, so that no connection waits. */
export class TokenKeeper {
  private token: Token | undefined;
  /** A failed renewal is kept for a second, so that reconnecting clients do not flood the issuer. */
  private renewal: Promise<Token> | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly fetchToken: () => Promise<Token>) {}

  async current(): Promise<Token> {
    return this.token && this.token.expiresAt > Date.now() ? this.token : this.renew();
  }

  private renew(): Promise<Token> {
    return (this.renewal ??= this.fetchLiveToken().then(
      (token) => {
        this.token = token;
        this.renewal = undefined;
        this.renewLater(DAY);
        return token;
      },
      (error: unknown) => {
        setTimeout(() => (this.renewal = undefined), SHORTEST_PAUSE_MS).unref();
        this.renewLater(LONGEST_RETRY_PAUSE_MS);
        throw error;
      },
    ));
  }

  private async fetchLiveToken(): Promise<Token> {
    const token = await this.fetchToken();
    if (token.expiresAt > Date.now()) return token;
    throw new Error(`The new token expired at ${new Date(token.expiresAt).toISOString()}`);
  }

  /** A failure here is reported by the first connection that finds the token expired. */
  private renewLater(longestPauseMs: number): void {
    clearTimeout(this.timer);
    const lifeLeftMs = (this.token?.expiresAt ?? 0) - Date.now();
    if (lifeLeftMs <= 0) return;
    const pauseMs = Math.max(Math.min(lifeLeftMs / 2, longestPauseMs), SHORTEST_PAUSE_MS);
    this.timer = setTimeout(() => void this.renew().catch(() => undefined), pauseMs).unref();
  }
}
