import type { Socket } from 'node:net';
import { Axios } from 'axios';
import type { Answer, Failure, Server } from '#core';
import { AddressGuard, refusalOfUrl } from './addresses/address-guard.js';
import { Authorities } from './tls/authorities.js';
import { ConnectionPool } from './connections/connection-pool.js';
import { Dialer } from './connections/dialer.js';
import { EgressProxy, parseProxyUrl } from './connections/egress-proxy.js';
import { Sockets, type SocketRequest } from './connections/sockets.js';
import { urlOfServer } from './target.js';
import { withReadableExcerpt } from './http/excerpt.js';
import { failedAnswer } from './failure.js';
import { HostResolver } from './addresses/host-resolver.js';
import { SecureContexts } from './tls/secure-contexts.js';
import { TlsNegotiator } from './tls/tls-negotiator.js';
import { refusalOfTls, type TlsRefusal, type TlsSettings } from './tls/tls-settings.js';
import { RequestData, undiciAdapter, type OutboundRequest } from './http/undici-adapter.js';

export interface SenderOptions {
  /** CIDRs, already validated, that may be reached although they are not public. */
  allowNetworks: readonly string[];
  /** Whether plain HTTP may go beyond `allowNetworks`. */
  allowHttp: boolean;
  /** As `dns.setServers` takes them. Empty means the system's. */
  dnsServers: readonly string[];
  /** The proxy that every request goes through. */
  proxyUrl: string | undefined;
  /** A PEM file of authorities to trust besides Node's. */
  caFile: string | undefined;
}

/** The one guarded way out, for HTTP and for bare sockets. It follows no redirects and reads no proxy variables. */
export class Sender {
  private readonly guard: AddressGuard;
  private readonly resolver: HostResolver;
  private readonly proxy: EgressProxy | undefined;
  private readonly pool: ConnectionPool;
  private readonly sockets: Sockets;
  private readonly axios: Axios;

  /** @throws InvalidSettings if `proxyUrl` or `caFile` cannot be used. */
  constructor(options: SenderOptions) {
    this.guard = new AddressGuard(options);
    this.resolver = new HostResolver(options.dnsServers);
    const negotiator = new TlsNegotiator(new SecureContexts(new Authorities(options.caFile)));
    if (options.proxyUrl !== undefined) {
      this.proxy = new EgressProxy(parseProxyUrl(options.proxyUrl), negotiator);
    }
    const dialer = new Dialer(this.guard, this.resolver, negotiator, this.proxy);
    this.pool = new ConnectionPool(dialer);
    this.sockets = new Sockets(dialer);
    // Unlike axios.create(), a bare instance has no defaults to merge into every request.
    this.axios = new Axios({ adapter: undiciAdapter(this.pool) });
  }

  /** For registration: why this URL can never be sent to, or undefined. It makes no DNS query. */
  refusalOf(url: string): Failure | undefined {
    return refusalOfUrl(url, this.guard);
  }

  /** The same, for a server that does not speak HTTP. */
  refusalOfServer(server: Server): Failure | undefined {
    return this.refusalOf(urlOfServer(server));
  }

  /** For registration: why these TLS settings can never be used, or undefined. */
  refusalOfTls(tls: TlsSettings): TlsRefusal | undefined {
    return refusalOfTls(tls);
  }

  /** Never rejects: a failure is an answer too. */
  send(request: OutboundRequest): Promise<Answer> {
    const { keepsBody, tenant } = request;
    return this.axios
      .request<Answer>({ data: new RequestData(request) })
      .then(({ data }) => (keepsBody ? data : withReadableExcerpt(data, tenant)), failedAnswer);
  }

  /**
   * A guarded socket, for a protocol other than HTTP. The caller closes it, and `failureOf` tells what its errors mean.
   * @throws SendFailure
   */
  connect(request: SocketRequest): Promise<Socket> {
    return this.sockets.open(request);
  }

  /** Closes every connection. Requests still in flight end at once, so wait for them first. */
  async close(): Promise<void> {
    const closing = this.pool.close();
    this.sockets.close();
    this.resolver.close();
    this.proxy?.close();
    await closing;
  }
}
