import { readFileSync } from 'node:fs';
import { createSecureContext, rootCertificates, type SecureContext } from 'node:tls';
import { InvalidSettings } from '#core';
import { codeOf } from '../failure.js';
import { certificatesIn, refusalOfCertificates } from './pem.js';

/** The authorities that the installation trusts: Node's own, and those in HOOKLINE_CA_FILE. */
export class Authorities {
  /** For every connection without TLS settings of its own. */
  readonly sharedContext: SecureContext;
  /** A file is often a whole system bundle, which is too slow to parse again for each endpoint. */
  private readonly beyondNodeRoots: string[] = [];

  /** @throws InvalidSettings */
  constructor(caFile: string | undefined) {
    this.sharedContext = createSecureContext();
    if (caFile === undefined) return;
    const added = [...new Set([...readCaFile(caFile), ...readNodeExtras()])];
    const roots = new Set(rootCertificates.flatMap(certificatesIn));
    this.beyondNodeRoots = added.filter((certificate) => !roots.has(certificate));
    trustAlso(this.sharedContext, added);
  }

  contextPresenting(client: { cert?: string; key?: string }): SecureContext {
    const context = createSecureContext(client);
    trustAlso(context, this.beyondNodeRoots);
    return context;
  }
}

/**
 * The `ca` option replaces Node's roots, and listing them again costs 20 ms and 1 MB a context. The method
 * behind that option shares the roots that are already parsed, for 0.4 ms and 13 kB.
 */
function trustAlso({ context }: SecureContext, certificates: readonly string[]): void {
  for (const certificate of certificates) {
    (context as { addCACert(pem: string): void }).addCACert(certificate);
  }
}

function readCaFile(path: string): string[] {
  let text: string;
  try {
    text = readFileSync(path, 'utf8');
  } catch (error) {
    throw new InvalidSettings(
      `HOOKLINE_CA_FILE names a file that cannot be read (${codeOf(error) ?? 'EIO'}).`,
    );
  }
  const refusal = refusalOfCertificates(text);
  if (refusal) throw new InvalidSettings(`HOOKLINE_CA_FILE names a file that ${refusal}.`);
  return certificatesIn(text);
}

/** Node 20 leaves these out of a context once anything is added to it. */
function readNodeExtras(): string[] {
  const path = process.env.NODE_EXTRA_CA_CERTS;
  try {
    return path ? certificatesIn(readFileSync(path, 'utf8')) : [];
  } catch {
    // Node has warned about the file at startup, and gone on without it.
    return [];
  }
}
