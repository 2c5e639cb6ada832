import { setImmediate as nextTurn } from 'node:timers/promises';
import { createSecureContext, type SecureContext } from 'node:tls';
import { LRUCache } from 'lru-cache';
import type { Authorities } from './authorities.js';
import { SendFailure } from '../failure.js';
import { certificatesIn, privateKeyIn } from './pem.js';
import { refusalOfTls, digestOf, type TlsSettings } from './tls-settings.js';

const MAX_CACHED_BYTES = 64 * 1024 * 1024;
/** Roughly what OpenSSL holds for a context, and for each character of the PEM in it. */
const BYTES_PER_CONTEXT = 32 * 1024;
const BYTES_PER_CHARACTER = 5;
const MAX_BUSY_MS = 10;

/** Makes the secure context for an endpoint's TLS settings, and keeps it by their content. */
export class SecureContexts {
  private readonly cache = new LRUCache<string, Promise<SecureContext>>({ maxSize: MAX_CACHED_BYTES });
  private queue: Promise<unknown> = Promise.resolve();
  private busyMs = 0;

  constructor(private readonly authorities: Authorities) {}

  get shared(): SecureContext {
    return this.authorities.sharedContext;
  }

  /** @throws SendFailure if the settings cannot be used. */
  contextFor(tls: TlsSettings): Promise<SecureContext> {
    const digest = digestOf(tls);
    let context = this.cache.get(digest);
    if (!context) {
      context = this.queue.then(() => this.makeInTurn(tls));
      this.queue = context.catch(() => undefined);
      this.cache.set(digest, context, { size: estimatedBytes(tls) });
    }
    return context;
  }

  /** After a start, every endpoint may want its context at once, and other work must go on meanwhile. */
  private async makeInTurn(tls: TlsSettings): Promise<SecureContext> {
    if (this.busyMs > MAX_BUSY_MS) {
      await nextTurn();
      this.busyMs = 0;
    }
    const startedAt = performance.now();
    try {
      return this.make(tls);
    } catch {
      throw unusable(tls);
    } finally {
      this.busyMs += performance.now() - startedAt;
    }
  }

  private make({ ca, cert, key }: TlsSettings): SecureContext {
    const client =
      cert === undefined && key === undefined
        ? {}
        : { cert: required(certificatesIn(cert ?? '').join('')), key: required(privateKeyIn(key ?? '')) };
    if (ca === undefined) return this.authorities.contextPresenting(client);
    // People paste the issuing authority as often as the root above it.
    return createSecureContext({
      ...client,
      ca: required(certificatesIn(ca).join('')),
      allowPartialTrustChain: true,
    });
  }
}

/** Node takes an empty option for an absent one, so an empty `ca` would trust the default authorities. */
function required(pem: string | undefined): string {
  if (!pem) throw new Error('The text holds no PEM.');
  return pem;
}

function unusable(tls: TlsSettings): SendFailure {
  const refusal = refusalOfTls(tls);
  const problem = refusal ? `tls.${refusal.field} ${refusal.message}` : 'TLS settings cannot be used';
  return new SendFailure('tls.bad_settings', `The endpoint's ${problem}.`, { problem });
}

function estimatedBytes({ ca = '', cert = '', key = '' }: TlsSettings): number {
  return BYTES_PER_CONTEXT + BYTES_PER_CHARACTER * (ca.length + cert.length + key.length);
}
