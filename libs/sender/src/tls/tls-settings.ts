import { createHash, createPrivateKey, X509Certificate, type KeyObject } from 'node:crypto';
import { createSecureContext } from 'node:tls';
import { certificatesIn, holdsEncryptedKey, privateKeyIn, refusalOfCertificates } from './pem.js';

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

export interface TlsRefusal {
  field: 'ca' | 'cert' | 'key';
  /** Follows the field's name, and quotes none of its value. */
  message: string;
}

/** Why these settings can never be used, or undefined. */
export function refusalOfTls({ ca, cert, key }: TlsSettings): TlsRefusal | undefined {
  const message = ca === undefined ? undefined : refusalOfCertificates(ca);
  if (message) return { field: 'ca', message };
  if (cert === undefined && key === undefined) return undefined;
  if (cert === undefined) return { field: 'cert', message: 'is required with a key' };
  if (key === undefined) return { field: 'key', message: 'is required with a certificate' };
  return refusalOfClientCertificate(cert, key);
}

function refusalOfClientCertificate(cert: string, key: string): TlsRefusal | undefined {
  const message = refusalOfCertificates(cert);
  if (message) return { field: 'cert', message };
  if (holdsEncryptedKey(key)) return { field: 'key', message: 'must not be encrypted with a passphrase' };
  const privateKey = parsePrivateKey(key);
  if (!privateKey) return { field: 'key', message: 'is not a PEM private key' };

  const chain = certificatesIn(cert);
  const owner = chain.findIndex((pem) => new X509Certificate(pem).checkPrivateKey(privateKey));
  if (owner < 0) return { field: 'key', message: 'does not match the certificate' };
  if (owner > 0) return { field: 'cert', message: "must start with the key's own certificate" };
  try {
    createSecureContext({ cert: chain.join(''), key: privateKeyIn(key) });
    return undefined;
  } catch {
    return { field: 'cert', message: 'is too weak for TLS, or of a kind that TLS cannot use' };
  }
}

function parsePrivateKey(text: string): KeyObject | undefined {
  try {
    return createPrivateKey(privateKeyIn(text) ?? '');
  } catch {
    return undefined;
  }
}
