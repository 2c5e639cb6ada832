import { X509Certificate } from 'node:crypto';

const CERTIFICATE = /-----BEGIN CERTIFICATE-----([^-]*)/g;
const PRIVATE_KEY = /-----BEGIN ((?:RSA |EC )?PRIVATE KEY)-----([^-]*)/;
const ENCRYPTED_KEY = /-----BEGIN ENCRYPTED PRIVATE KEY-----|Proc-Type: *4,ENCRYPTED/;

/** Each certificate in pasted text, as tidy PEM. They may still be damaged. */
export function certificatesIn(text: string): string[] {
  return Array.from(text.matchAll(CERTIFICATE), ([, base64 = '']) => tidyPem('CERTIFICATE', base64));
}

/** The first unencrypted private key in pasted text, as tidy PEM. */
export function privateKeyIn(text: string): string | undefined {
  const [, label, base64] = PRIVATE_KEY.exec(text) ?? [];
  return label && base64 ? tidyPem(label, base64) : undefined;
}

export function holdsEncryptedKey(text: string): boolean {
  return ENCRYPTED_KEY.test(text);
}

/** Why the text is not a list of certificates, or undefined. OpenSSL would skip bad ones in silence. */
export function refusalOfCertificates(text: string): string | undefined {
  const certificates = certificatesIn(text);
  if (certificates.length === 0) return 'is not a PEM certificate';
  return certificates.every(isCertificate) ? undefined : 'holds a damaged certificate';
}

function isCertificate(pem: string): boolean {
  try {
    new X509Certificate(pem);
    return true;
  } catch {
    return false;
  }
}

/** OpenSSL refuses text that was indented or lost its line breaks on the way. */
function tidyPem(label: string, base64: string): string {
  const lines = base64.replace(/\s/g, '').replace(/.{1,64}/g, '$&\n');
  return `-----BEGIN ${label}-----\n${lines}-----END ${label}-----\n`;
}
