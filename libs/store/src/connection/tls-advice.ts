import { InvalidSettings } from '#core';
import { reasonOf } from '#runtime';
import { readDatabaseUrl } from './database-url.js';

const LOCAL_HOST = /^(localhost|127(\.\d+){3}|\[::1]|%2f.*|)$/i;

const ADVICE: [RegExp, string][] = [
  [
    /SELF_SIGNED|UNABLE_TO_(GET_ISSUER|VERIFY_LEAF)|CERT_SIGNATURE/,
    "The server's certificate is not from a trusted authority. Name your provider's CA file as sslrootcert, or use sslmode=no-verify if it publishes none.",
  ],
  [
    /ALTNAME_INVALID/,
    "The server's certificate is for another host. Connect by that name, or use sslmode=verify-ca.",
  ],
  [
    /ALERT_.*(CERTIFICATE|UNKNOWN_CA)|valid client certificate|certificate authentication failed/,
    'The server wants a client certificate that it trusts. Check sslcert and sslkey.',
  ],
  [/ERR_OSSL_/, 'Check that sslkey is the key of sslcert, and that sslpassword opens it.'],
  [/does not support SSL/, 'Turn TLS on at the server, or use sslmode=disable.'],
  [
    /no encryption|SSL (connection is )?required/,
    'If the server takes only TLS, add sslmode=verify-full to DATABASE_URL.',
  ],
];

/** What to do about a failure to connect, if TLS may be its cause. */
export function tlsAdviceFor(error: unknown): string | undefined {
  const evidence = `${String((error as { code?: string }).code)} ${reasonOf(error)}`;
  return ADVICE.find(([pattern]) => pattern.test(evidence))?.[1];
}

export function connectionFailure(error: unknown): InvalidSettings {
  if (error instanceof InvalidSettings) return error;
  const failure = `Could not connect to the Postgres that DATABASE_URL names: ${reasonOf(error)}`;
  return new InvalidSettings([failure, tlsAdviceFor(error)].filter(Boolean).join('\n'));
}

/** How the connection is less safe than its owner may think. */
export function tlsWeaknessOf(url: string): string | undefined {
  const { tlsMode } = readDatabaseUrl(url);
  if (tlsMode === 'no-verify') return "The connection to Postgres does not verify the server's certificate";
  const { hostname = '', searchParams } = URL.canParse(url) ? new URL(url) : {};
  const host = searchParams?.get('host') ?? hostname;
  if (tlsMode !== 'unstated' || host.startsWith('/') || LOCAL_HOST.test(host)) return undefined;
  return 'The connection to Postgres is not encrypted, since DATABASE_URL has no sslmode';
}
