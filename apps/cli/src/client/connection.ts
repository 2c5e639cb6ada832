import { AdminClient } from '#sdk';
import { findRunningDev } from '../dev/dev-directory.js';
import { readSecretFiles } from '../settings/secret-files.js';
import { EXIT, Failure, UsageError } from './exit-code.js';

export interface ConnectionOptions {
  url?: string;
  key?: string;
}

export interface Address {
  /** Without `/api`. */
  url: string;
  key: string;
}

interface Connection {
  api: AdminClient;
  address: Address;
  /** The default tenant, if this is the `hookline dev` of this folder. */
  devTenant?: string;
}

/** Flags come first, then the environment, then the `hookline dev` of this folder. */
export async function connect(options: ConnectionOptions): Promise<Connection> {
  const givenUrl = options.url ?? variable('HOOKLINE_URL');
  const givenKey = options.key ?? secret('HOOKLINE_API_KEY') ?? secret('HOOKLINE_ADMIN_KEY');
  const dev = await findRunningDev();
  const address = givenUrl ?? dev?.url;
  if (address === undefined) {
    throw new Failure(
      'No `hookline dev` is running in this folder. Start it with `npm start`, or name another Hookline with --url and --key, or HOOKLINE_URL and HOOKLINE_API_KEY.',
      EXIT.unreachable,
    );
  }

  const url = baseUrlOf(address);
  // The key of `hookline dev` is sent only to that process's own address.
  const sameDev = dev && baseUrlOf(dev.url) === url ? dev : undefined;
  const key = (givenKey ?? sameDev?.key)?.trim();
  if (!key) throw new UsageError(`Give the API key for ${url} with --key or HOOKLINE_API_KEY.`);
  checkFitsHeader('The API key', key);
  return { api: new AdminClient({ url, key }), address: { url, key }, devTenant: sameDev?.tenant };
}

/** Checked in advance, since the error of `fetch` would quote the key. */
export function checkFitsHeader(what: string, key: string): void {
  if (/[^ -~\xa0-\xff]/.test(key)) throw new UsageError(`${what} holds a character that no header can.`);
}

/** The tenant that Hookline assumes when a call names none, as far as a client can tell. */
export async function impliedTenant({ api, devTenant }: Connection): Promise<string | undefined> {
  return (await api.get('/api/me')).data.tenant ?? devTenant;
}

function variable(name: string, variables = process.env): string | undefined {
  const value = variables[name];
  return value === '' ? undefined : value;
}

/** A variable, or the file that NAME_FILE names. */
export function secret(name: string): string | undefined {
  const { variables, problems } = readSecretFiles(process.env, [name]);
  if (problems[0]) throw new UsageError(`${problems[0].message}.`);
  return variable(name, variables);
}

export function baseUrlOf(address: string, server = 'Hookline'): string {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new UsageError(
      `${server}'s address must look like https://${server.toLowerCase()}.example.com, with no user name.`,
    );
  }
  return url.origin + url.pathname.replace(/(\/api(\/v1)?)?\/*$/, '');
}

/** What each command that calls the API is given, before its arguments and options. */
export interface Context extends Connection {
  json: boolean;
}
