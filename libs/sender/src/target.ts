import { isIPv6 } from 'node:net';
import type { Server } from '#core';
import { SendFailure } from './failure.js';
import { digestOf, type TlsSettings } from './tls/tls-settings.js';

const HTTP = ['http/1.1'];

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
  /** What a TLS handshake offers to speak, by ALPN. */
  protocols: string[];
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
    protocols: HTTP,
  };
}

/** The URL that the address guard takes for a server that does not speak HTTP. */
export function urlOfServer({ host, port, secure }: Server): string {
  return `${secure ? 'https' : 'http'}://${isIPv6(host) ? `[${host}]` : host}:${port}`;
}

/** @throws SendFailure unless the host is a name or an address. A broker can advertise any text as one. */
export function originOfServer(server: Server): Origin {
  const url = urlOfServer(server);
  const isHost = isIPv6(server.host) || /^[\p{L}\p{N}_.-]{1,253}$/u.test(server.host);
  if (!isHost || server.port === 0 || !URL.canParse(url)) {
    throw new SendFailure('blocked.bad_url', "The server's host or port is not valid.");
  }
  const origin = originOf(new URL(url));
  return { ...origin, id: `socket ${origin.id}`, protocols: [] };
}

/** The same server as another origin, which shares nothing with those that have other TLS settings. */
export function withTls(origin: Origin, tls: TlsSettings): Origin {
  return origin.secure ? { ...origin, id: `${origin.id} ${digestOf(tls)}`, tls } : origin;
}
