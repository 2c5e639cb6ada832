import { readFileSync } from 'node:fs';
import { refuseSettings, type Settings } from '#core';
import { reasonOf } from '#runtime';
import type { Sender, TlsSettings } from '#sender';

const VARIABLES = { cert: 'HOOKLINE_CLIENT_CERT_FILE', key: 'HOOKLINE_CLIENT_KEY_FILE' };

/** The operator's certificate for every URL, if there is one. @throws InvalidSettings if it cannot be used. */
export function readClientCertificate(
  { clientCertificate: files }: Settings,
  sender: Sender,
): TlsSettings | null {
  if (!files) return null;
  const certificate = { cert: read(VARIABLES.cert, files.certFile), key: read(VARIABLES.key, files.keyFile) };
  const refusal = sender.refusalOfTls(certificate);
  if (refusal) {
    refuseSettings([`${refusal.field === 'key' ? VARIABLES.key : VARIABLES.cert} ${refusal.message}`]);
  }
  return certificate;
}

/** A webhook's own certificate comes first. Its trusted authorities hold either way. */
export function withClientCertificate(
  own: TlsSettings | null,
  operators: TlsSettings | null,
): TlsSettings | null {
  if (!operators || own?.cert) return own;
  return own ? { ...own, ...operators } : operators;
}

function read(variable: string, file: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch (error) {
    return refuseSettings([`${variable} cannot be read: ${reasonOf(error)}`]);
  }
}
