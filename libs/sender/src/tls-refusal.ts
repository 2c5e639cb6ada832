import { createPrivateKey, X509Certificate, type KeyObject } from 'node:crypto';
import { createSecureContext } from 'node:tls';
import { certificatesIn, holdsEncryptedKey, privateKeyIn, refusalOfCertificates } from './pem.js';
import type { TlsSettings } from './tls-settings.js';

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
