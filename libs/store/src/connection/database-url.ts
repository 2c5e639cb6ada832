import { readFileSync } from 'node:fs';
import type { ConnectionOptions } from 'node:tls';
import { InvalidSettings } from '#core';

/** `unstated` is no TLS too, but by omission. */
type TlsMode = 'unstated' | 'disable' | 'no-verify' | 'verify-ca' | 'verify-full';

interface DatabaseTarget {
  /** Without the parameters that pg would let override `ssl`. */
  url: string;
  tlsMode: TlsMode;
  ssl: ConnectionOptions | false;
}

type Variables = Record<string, string | undefined>;

/** No mode falls back to plain text, and only one that says so skips verification. */
const MODES = new Map<string, TlsMode>([
  ['disable', 'disable'],
  ['allow', 'verify-full'],
  ['prefer', 'verify-full'],
  ['require', 'verify-full'],
  ['no-verify', 'no-verify'],
  ['verify-ca', 'verify-ca'],
  ['verify-full', 'verify-full'],
]);
const MODES_BY_SSL_FLAG: Variables = { true: 'require', 1: 'require', false: 'disable', 0: 'disable' };

const FILES = ['sslrootcert', 'sslcert', 'sslkey', 'sslcrl'];
const READ_HERE = ['ssl', 'sslmode', 'sslpassword', 'uselibpqcompat', ...FILES];
const LEFT_TO_PG = ['sslnegotiation', 'sslsni', 'sslcompression'];

/**
 * Decides on TLS here. pg takes `verify-ca` for `verify-full` and `ssl=false` for true, ignores a misspelt
 * parameter, and has announced that `require` will stop verifying.
 */
export function readDatabaseUrl(databaseUrl: string, env: Variables = process.env): DatabaseTarget {
  const [base = '', query = ''] = databaseUrl.split(/\?(.*)/s);
  const parameters = new URLSearchParams(query);
  const known = [...READ_HERE, ...LEFT_TO_PG];
  if ([...parameters.keys()].some((name) => /^(ssl|requiressl)/i.test(name) && !known.includes(name))) {
    refuse(`has an unknown TLS parameter. The known ones are sslmode, ${FILES.join(', ')} and sslpassword`);
  }
  const flag = parameters.get('ssl');
  if (flag && !parameters.has('sslmode')) parameters.set('sslmode', MODES_BY_SSL_FLAG[flag] ?? flag);
  const given: Variables = Object.fromEntries(parameters);
  for (const name of ['sslmode', ...FILES]) {
    given[name] = [given[name], env[`PG${name.toUpperCase()}`]].find(Boolean);
  }

  const tlsMode = modeOf(given);
  const rest = query.split('&').filter((pair) => pair && !READ_HERE.includes(pair.split('=')[0] ?? ''));
  return {
    url: rest.length > 0 ? `${base}?${rest.join('&')}` : base,
    tlsMode,
    ssl: tlsMode !== 'unstated' && tlsMode !== 'disable' && tlsOptionsOf(tlsMode, given),
  };
}

function modeOf(given: Variables): TlsMode {
  const { sslmode, sslrootcert, uselibpqcompat } = given;
  if (!sslmode) return FILES.some((name) => given[name]) ? 'verify-full' : 'unstated';
  const hasOwnAuthority = sslrootcert !== undefined && sslrootcert !== 'system';
  if (uselibpqcompat === 'true' && sslmode === 'require' && sslrootcert !== 'system') {
    return hasOwnAuthority ? 'verify-ca' : 'no-verify';
  }
  // Anyone can get a certificate from a public authority.
  if (sslmode === 'verify-ca' && !hasOwnAuthority) {
    refuse('needs a file as sslrootcert for sslmode=verify-ca');
  }
  return MODES.get(sslmode) ?? refuse(`must have one of these as sslmode: ${[...MODES.keys()].join(', ')}`);
}

function tlsOptionsOf(mode: TlsMode, given: Variables): ConnectionOptions {
  if (!given.sslcert !== !given.sslkey) refuse('must have both sslcert and sslkey, or neither');
  const read = (name: string): string | undefined => given[name] && readPem(name, given[name]);
  return {
    ca: given.sslrootcert === 'system' ? undefined : read('sslrootcert'),
    cert: read('sslcert'),
    key: read('sslkey'),
    crl: read('sslcrl'),
    passphrase: given.sslpassword,
    rejectUnauthorized: mode !== 'no-verify',
    ...(mode === 'verify-ca' && { checkServerIdentity: () => undefined }),
  };
}

function readPem(parameter: string, path: string): string {
  let text;
  try {
    text = readFileSync(path, 'utf8');
  } catch (error) {
    refuse(`has an ${parameter} that cannot be read (${String((error as NodeJS.ErrnoException).code)})`);
  }
  return text.includes('-----BEGIN ') ? text : refuse(`has an ${parameter} that is not a PEM file`);
}

function refuse(problem: string): never {
  throw new InvalidSettings(`DATABASE_URL ${problem}`);
}
