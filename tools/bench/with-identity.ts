import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { generate } from 'selfsigned';
import type { Identity } from './job.js';
import { withDirectory } from './with-directory.js';

const LOOPBACK = { type: 7, ip: '127.0.0.1' } as const;

/** Runs work with a certificate for the receiver, and the settings that make `serve` trust it. */
export async function withIdentity<Outcome>(
  work: (identity: Identity, trust: Record<string, string>) => Promise<Outcome>,
): Promise<Outcome> {
  const { private: key, cert } = await generate([{ name: 'commonName', value: LOOPBACK.ip }], {
    keyType: 'ec',
    algorithm: 'sha256',
    extensions: [{ name: 'subjectAltName', altNames: [LOOPBACK] }],
  });
  return withDirectory(async (directory) => {
    const file = join(directory, 'receiver.crt');
    await writeFile(file, cert);
    return work({ key, cert }, { HOOKLINE_CA_FILE: file });
  });
}
