import { X509Certificate, createPrivateKey, type KeyObject } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { ConnectionOptions } from 'node:tls';
import { InvalidSettings, type KafkaTls } from '#core';

/** Reads the files afresh, so that a new client takes up a renewed certificate. */
export function tlsOptionsFor({ ca, cert, key, keyPassword, verify }: KafkaTls): ConnectionOptions {
  return {
    ca: ca && readCertificates('KAFKA_SSL_CA', ca),
    ...(cert && key && readIdentity(cert, key, keyPassword)),
    rejectUnauthorized: verify !== 'none',
    ...(verify === 'ca' && { checkServerIdentity: () => undefined }),
  };
}

function readIdentity(certSetting: string, keySetting: string, passphrase?: string): ConnectionOptions {
  const cert = readCertificates('KAFKA_SSL_CERT', certSetting);
  const key = readPem('KAFKA_SSL_KEY', keySetting);
  if (!new X509Certificate(cert).checkPrivateKey(openKey(key, passphrase))) {
    throw new InvalidSettings('KAFKA_SSL_KEY is not the key of the first certificate in KAFKA_SSL_CERT');
  }
  return { cert, key, passphrase };
}

function openKey(key: string, passphrase = ''): KeyObject {
  try {
    return createPrivateKey({ key, passphrase });
  } catch {
    throw new InvalidSettings(
      key.includes('ENCRYPTED')
        ? 'KAFKA_SSL_KEY is encrypted, and KAFKA_SSL_KEY_PASSWORD does not open it'
        : 'KAFKA_SSL_KEY holds no private key in PEM',
    );
  }
}

function readCertificates(variable: string, setting: string): string {
  const pem = readPem(variable, setting);
  try {
    new X509Certificate(pem);
  } catch {
    throw new InvalidSettings(`${variable} holds no certificate in PEM`);
  }
  return pem;
}

function readPem(variable: string, setting: string): string {
  // Many deployment tools allow only one line in a variable, so `\n` is accepted for a line break.
  if (setting.includes('-----BEGIN ')) return setting.replaceAll('\\n', '\n');
  try {
    return readFileSync(setting, 'utf8');
  } catch (error) {
    // Node's message quotes the path, which may be a mangled key.
    const { code } = error as NodeJS.ErrnoException;
    throw new InvalidSettings(
      `${variable} is neither PEM text nor a file that can be read (${String(code)})`,
    );
  }
}
