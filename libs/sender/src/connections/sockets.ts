import { once } from 'node:events';
import type { Socket } from 'node:net';
import type { Server } from '#core';
import type { Dialer } from './dialer.js';
import { SendFailure, failureOf, senderClosed, timedOut, type Stage } from '../failure.js';
import { originOfServer, withTls } from '../target.js';

export const MOST_SOCKETS_PER_TENANT = 1024;

export interface SocketRequest {
  server: Server;
  /** The authorities to trust, as PEM, in place of all others. No client certificate is ever shown. */
  ca?: string;
  tenant: string;
  /** From the DNS lookup to the end of the TLS handshake. */
  timeoutMs: number;
}

/** Opens the sockets of protocols other than HTTP, and bounds how many each tenant has. */
export class Sockets {
  /** Aborting one ends its socket, whether it is open or being opened. */
  private readonly byTenant = new Map<string, Set<AbortController>>();
  private isClosed = false;

  constructor(private readonly dialer: Dialer) {}

  /** @throws SendFailure */
  async open({ server, ca, tenant, timeoutMs }: SocketRequest): Promise<Socket> {
    const origin = ca === undefined ? originOfServer(server) : withTls(originOfServer(server), { ca });
    const { signal, end } = this.reserve(tenant);
    let stage: Stage = 'connecting';
    const deadline = setTimeout(() => end(timedOut(timeoutMs, stage)), timeoutMs);
    try {
      const dialed = this.dialer
        .dial(origin, tenant, signal, (next) => (stage = next))
        .then((socket) => {
          // An error is its user's to notice, but must not end the process before that user listens.
          socket.on('error', () => undefined).once('close', () => end());
          signal.addEventListener('abort', () => socket.destroy(signal.reason as Error));
          return signal.aborted ? socket.destroy() : socket;
        });
      // A DNS query goes on after an abort.
      await Promise.race([dialed, once(signal, 'abort')]);
      signal.throwIfAborted();
      return await dialed;
    } catch (error) {
      const failure = inTermsOfSockets(signal.aborted ? signal.reason : error);
      end();
      throw failure;
    } finally {
      clearTimeout(deadline);
    }
  }

  close(): void {
    this.isClosed = true;
    for (const held of this.byTenant.values()) for (const one of held) one.abort(senderClosed());
  }

  private reserve(tenant: string): { signal: AbortSignal; end: (reason?: SendFailure) => void } {
    if (this.isClosed) throw senderClosed();
    const held = this.byTenant.get(tenant) ?? new Set();
    if (held.size >= MOST_SOCKETS_PER_TENANT) {
      const message = `The tenant has ${MOST_SOCKETS_PER_TENANT} connections to brokers already, which is the limit.`;
      throw new SendFailure('service.misconfigured', message);
    }
    const ended = new AbortController();
    this.byTenant.set(tenant, held.add(ended));
    ended.signal.addEventListener('abort', () => {
      held.delete(ended);
      if (held.size === 0) this.byTenant.delete(tenant);
    });
    return { signal: ended.signal, end: (reason) => ended.abort(reason) };
  }
}

function inTermsOfSockets(error: unknown): SendFailure {
  const { code, message, details } = failureOf(error);
  if (code !== 'blocked.plain_http') return new SendFailure(code, message, details);
  return new SendFailure(
    'blocked.needs_tls',
    'A connection without TLS goes only to the networks in HOOKLINE_ALLOW_NETWORKS, unless HOOKLINE_ALLOW_HTTP is set.',
  );
}
