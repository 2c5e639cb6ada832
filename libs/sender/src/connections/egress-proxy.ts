import { isIP, isIPv6, type Socket } from 'node:net';
import { addAbortSignal } from 'node:stream';
import { InvalidSettings } from '#core';
import { connectToAny } from './connect-to-any.js';
import { proxyFailure, proxyRefusal, SendFailure, tlsFailure, type OnStage } from '../failure.js';
import { HostResolver } from '../addresses/host-resolver.js';
import { LenientReader } from '../http/lenient-reader.js';
import { originOf, type Origin } from '../target.js';
import type { TlsNegotiator } from '../tls/tls-negotiator.js';

const MAX_HOSTS_TRIED = 4;
const PROXY_AUTHENTICATION_REQUIRED = 407;

/** Opens CONNECT tunnels through the operator's proxy, whose own address is not guarded. */
export class EgressProxy {
  /** HOOKLINE_DNS_SERVERS is for receivers, and may not know the operator's own names. */
  private readonly systemResolver = new HostResolver([]);

  constructor(
    private readonly settings: ProxySettings,
    private readonly negotiator: TlsNegotiator,
  ) {}

  get resolvesNames(): boolean {
    return this.settings.resolvesNames;
  }

  /**
   * A tunnel to the first of `hosts` that the proxy will connect to.
   * @throws SendFailure
   */
  async tunnelToAny(
    hosts: readonly string[],
    port: number,
    signal: AbortSignal,
    onStage: OnStage,
  ): Promise<Socket> {
    let refusal = 0;
    for (const host of hosts.slice(0, MAX_HOSTS_TRIED)) {
      onStage('connecting to the proxy');
      const socket = await this.connect(signal);
      onStage('waiting for the proxy to open a tunnel');
      const status = await this.askForTunnel(socket, `${isIPv6(host) ? `[${host}]` : host}:${port}`, signal);
      if (status >= 200 && status < 300) return socket;
      socket.destroy();
      if (status === PROXY_AUTHENTICATION_REQUIRED) throw proxyRefusal(status);
      refusal ||= status;
    }
    throw proxyRefusal(refusal);
  }

  close(): void {
    this.systemResolver.close();
  }

  private async connect(signal: AbortSignal): Promise<Socket> {
    const { origin } = this.settings;
    let socket: Socket;
    try {
      const addresses = isIP(origin.host)
        ? [origin.host]
        : await this.systemResolver.resolve(origin.host, signal);
      socket = await connectToAny(addresses, origin.port, signal);
    } catch (error) {
      throw proxyFailure('could not be reached', error);
    }
    if (!origin.secure) return socket;
    return this.negotiator.negotiate(socket, origin, signal).catch((error: unknown) => {
      throw new SendFailure('tls.proxy', tlsFailure('The proxy', error).message);
    });
  }

  /** The status of the proxy's answer. */
  private async askForTunnel(socket: Socket, authority: string, signal: AbortSignal): Promise<number> {
    const { authorization } = this.settings;
    const credentials = authorization ? `Proxy-Authorization: ${authorization}\r\n` : '';
    try {
      socket.write(
        `CONNECT ${authority} HTTP/1.1\r\nHost: ${authority}\r\nConnection: keep-alive\r\n${credentials}\r\n`,
      );
      return await readStatus(addAbortSignal(signal, socket));
    } catch (error) {
      socket.destroy();
      throw proxyFailure('gave no valid answer to the request for a tunnel', error);
    }
  }
}

/** Leaves unread whatever follows the headers, since that comes from the receiver. */
async function readStatus(socket: Socket): Promise<number> {
  const reader = new LenientReader();
  for await (const chunk of socket.iterator({ destroyOnReturn: false })) {
    const rest = reader.addHead(chunk as Buffer);
    if (reader.failure) throw reader.failure;
    if (reader.isInHead || reader.status === null) continue;
    if (rest.length > 0) socket.unshift(rest);
    return reader.status;
  }
  throw Object.assign(new Error('The proxy hung up.'), { code: 'ECONNRESET' });
}

interface ProxySettings {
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
