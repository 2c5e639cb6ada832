import { createRequire } from 'node:module';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { SECOND } from '#core';

const require = createRequire(import.meta.url);

const SASL_HANDSHAKE = 17;
const LONGEST_HEAD_START_MS = 10 * SECOND;
/** A broker refuses to re-authenticate a connection twice within this time. */
const SHORTEST_SESSION_MS = SECOND;

interface Connection {
  authenticatedAt: [number, number] | null;
  /** In milliseconds. Zero if the session never ends. */
  sessionLifetime: { toNumber(): number };
  isAuthenticated: (this: Connection) => boolean;
  send: (this: Connection, exchange: { request: { apiKey: number } }) => Promise<unknown>;
}

/**
 * kafkajs re-authenticates 10 s before a session ends, so in a shorter session it does so for every request, and
 * the broker refuses. Its handshake can also overtake a request that is being encoded, and the broker hangs up.
 */
export function mendReauthentication(): void {
  const { prototype } = require('kafkajs/src/network/connection') as { prototype: Connection };
  const { send } = prototype;

  prototype.isAuthenticated = function () {
    if (!this.authenticatedAt) return false;
    const lifetimeMs = this.sessionLifetime.toNumber();
    if (lifetimeMs === 0) return true;
    const [seconds, nanoseconds] = process.hrtime(this.authenticatedAt);
    const dueAfterMs = Math.max(lifetimeMs - LONGEST_HEAD_START_MS, lifetimeMs / 2, SHORTEST_SESSION_MS);
    return seconds * SECOND + nanoseconds / 1e6 < dueAfterMs;
  };

  prototype.send = function (exchange) {
    if (exchange.request.apiKey !== SASL_HANDSHAKE) return send.call(this, exchange);
    // Encoding waits for no I/O, so by the next turn every earlier request is written.
    return nextTurn().then(() => send.call(this, exchange));
  };
}
