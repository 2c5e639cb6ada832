import { SendFailure } from './failure.js';
import { digestOf, type TlsSettings } from './tls/tls-settings.js';

export interface Origin {
  /** Requests that share it share connections and TLS sessions. */
  id: string;
  /** Scheme, host and port. */
  url: string;
  secure: boolean;
  /** A name in punycode, or an IP address in its usual spelling and without brackets. */
  host: string;
  port: number;
  tls: TlsSettings | undefined;
}

export interface Target {
  origin: Origin;
  path: string;
}

/** @throws SendFailure unless `text` is an HTTP or HTTPS URL. */
export function parseTarget(text: string): Target {
  if (!URL.canParse(text)) throw new SendFailure('blocked.bad_url', 'The URL is not valid.');
  const url = new URL(text);
  if (url.protocol !== 'https:' && url.protocol !== 'http:') {
    throw new SendFailure('blocked.bad_url', 'The URL must start with https:// or http://.');
  }
  if (url.port === '0') throw new SendFailure('blocked.bad_url', 'Port 0 cannot be connected to.');
  // A URL is shown in the API, in every attempt and in dead letters.
  if (url.username || url.password) {
    throw new SendFailure(
      'blocked.bad_url',
      'The URL must not hold a user name or password, since it is not kept secret.',
    );
  }
  return { origin: originOf(url), path: url.pathname + url.search };
}

export function originOf(url: URL): Origin {
  const secure = url.protocol === 'https:';
  const defaultPort = secure ? 443 : 80;
  return {
    id: url.origin,
    url: url.origin,
    secure,
    host: url.hostname.replace(/^\[|\]$/g, ''),
    port: url.port ? Number(url.port) : defaultPort,
    tls: undefined,
  };
}

/** The same server as another origin, which shares nothing with those that have other TLS settings. */
export function withTls(origin: Origin, tls: TlsSettings): Origin {
  return origin.secure ? { ...origin, id: `${origin.url} ${digestOf(tls)}`, tls } : origin;
}
