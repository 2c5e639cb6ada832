import { isIP } from 'node:net';
import { generate } from 'selfsigned';

const DNS_NAME = 2;
const IP_ADDRESS = 7;

export interface KeyAndCertificate {
  key: string;
  cert: string;
}

interface Validity {
  notBeforeDate: Date;
  notAfterDate: Date;
}

/** A fresh key and a certificate for `hostname` that nobody trusts, both in PEM. */
export function selfSignedCertificate(hostname: string): Promise<KeyAndCertificate> {
  return certificateFor(hostname);
}

export async function certificateFor(
  hostname: string,
  issuer?: KeyAndCertificate,
  validity?: Validity,
): Promise<KeyAndCertificate> {
  const { private: key, cert } = await generate([{ name: 'commonName', value: hostname }], {
    keyType: 'ec',
    algorithm: 'sha256',
    extensions: [
      {
        name: 'subjectAltName',
        altNames: [isIP(hostname) ? { type: IP_ADDRESS, ip: hostname } : { type: DNS_NAME, value: hostname }],
      },
    ],
    ca: issuer,
    ...validity,
  });
  return { key, cert };
}

/** A fresh authority, which is a root unless it has an `issuer`. */
export async function authority(
  name: string,
  issuer?: KeyAndCertificate,
  validity?: Validity,
): Promise<KeyAndCertificate> {
  const { private: key, cert } = await generate([{ name: 'commonName', value: name }], {
    keyType: 'ec',
    algorithm: 'sha256',
    extensions: [{ name: 'basicConstraints', cA: true, critical: true }],
    ca: issuer,
    ...validity,
  });
  return { key, cert };
}
