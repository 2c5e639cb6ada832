import { createHash } from 'node:crypto';

/** One endpoint's TLS, as PEM text. */
export interface TlsSettings {
  /** The authorities to trust, in place of all others. */
  ca?: string;
  /** The client certificate, followed by its chain. */
  cert?: string;
  key?: string;
}

const digests = new WeakMap<TlsSettings, string>();

/** Equal for equal settings, and for no others. An object must not change once it has been seen. */
export function digestOf(tls: TlsSettings): string {
  let digest = digests.get(tls);
  if (digest === undefined) {
    const content = JSON.stringify([tls.ca, tls.cert, tls.key]);
    digests.set(tls, (digest = createHash('sha256').update(content).digest('base64')));
  }
  return digest;
}
