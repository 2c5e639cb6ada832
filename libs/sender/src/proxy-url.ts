import { InvalidSettings } from '#core';
import { originOf, type Origin } from './target.js';

export interface ProxySettings {
  origin: Origin;
  /** The value of `Proxy-Authorization`. */
  authorization: string | undefined;
  /** Whether the operator has left looking up names, and guarding their addresses, to the proxy. */
  resolvesNames: boolean;
}

/** @throws InvalidSettings, which quotes none of the URL. */
export function parseProxyUrl(text: string): ProxySettings {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    throw new InvalidSettings('HOOKLINE_PROXY_URL must be an http:// or https:// URL.');
  }
  const resolvesNames = url.search === '?dns=proxy';
  // An unencoded / ? or # in a password ends the host early, and leaves the rest here.
  if (url.pathname !== '/' || url.hash || (url.search && !resolvesNames)) {
    throw new InvalidSettings('HOOKLINE_PROXY_URL may have nothing after its port but ?dns=proxy.');
  }
  return { origin: originOf(url), authorization: authorizationIn(url), resolvesNames };
}

function authorizationIn({ username, password }: URL): string | undefined {
  if (!username && !password) return undefined;
  try {
    return `Basic ${Buffer.from(decodeURIComponent(`${username}:${password}`)).toString('base64')}`;
  } catch {
    throw new InvalidSettings('HOOKLINE_PROXY_URL must have its user name and password percent-encoded.');
  }
}
