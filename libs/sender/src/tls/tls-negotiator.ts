import { once } from 'node:events';
import { isIP, type Socket } from 'node:net';
import { connect as connectTls, TLSSocket } from 'node:tls';
import { LRUCache } from 'lru-cache';
import { findCertificateFault } from './certificate-fault.js';
import { isTlsAlert, type CertificateFault } from '../failure.js';
import type { SecureContexts } from './secure-contexts.js';
import type { Origin } from '../target.js';

const MAX_TLS_SESSIONS = 2000;

/** Makes TLS handshakes, and resumes a session only with the origin and the settings that began it. */
export class TlsNegotiator {
  private readonly sessions = new LRUCache<string, Buffer>({ max: MAX_TLS_SESSIONS });

  constructor(private readonly contexts: SecureContexts) {}

  /** Closes `socket` if it fails. */
  async negotiate(
    socket: Socket,
    { id, host, tls, protocols }: Origin,
    signal: AbortSignal,
  ): Promise<TLSSocket> {
    let fault: CertificateFault | undefined;
    try {
      const secureContext = tls ? await this.contexts.contextFor(tls) : this.contexts.shared;
      const secured = connectTls({
        socket,
        host,
        // The name sent in the handshake may be neither an address nor end in a dot.
        servername: isIP(host) ? undefined : host.replace(/\.$/, ''),
        secureContext,
        session: this.sessions.get(id),
        ALPNProtocols: protocols,
      });
      secured.prependOnceListener('secure', () => (fault = findCertificateFault(secured)));
      // A resumed handshake asks for no client certificate, which would hide why a receiver hangs up.
      if (!tls?.cert) secured.on('session', (session: Buffer) => this.sessions.set(id, session));
      // Node leaves the socket open after an alert, and undici would report only the hang-up that follows.
      // This also handles an error after an abort, when the socket has no other listener.
      secured.on('error', (error: Error) => {
        if (isTlsAlert(error)) secured.destroy(error);
      });
      await once(secured, 'secureConnect', { signal });
      return secured;
    } catch (error) {
      socket.destroy();
      this.sessions.delete(id);
      throw fault ?? error;
    }
  }
}

/** A client learns the server's signature algorithms only from its request for a certificate. */
export function wasAskedForCertificate(socket: Socket): boolean {
  return socket instanceof TLSSocket && socket.getSharedSigalgs().length > 0;
}
