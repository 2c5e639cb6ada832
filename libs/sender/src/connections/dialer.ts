import { isIP, type Socket } from 'node:net';
import { Pacer } from '#core';
import type { AddressGuard } from '../addresses/address-guard.js';
import { connectToAny } from './connect-to-any.js';
import type { EgressProxy } from './egress-proxy.js';
import { certificateHangUp, isHangUp, SendFailure, tlsFailure, type OnStage } from '../failure.js';
import type { HostResolver } from '../addresses/host-resolver.js';
import { isLocalhost } from '../addresses/system-names.js';
import type { Origin } from '../target.js';
import type { TlsNegotiator } from '../tls/tls-negotiator.js';
import { writeInPieces } from '../tls/write-in-pieces.js';

/** The part of a turn of the event loop that each takes. An endpoint's own settings may need parsing, and a signature. */
const HANDSHAKE_COST = { plain: 1 / 8, tls: 1 / 2, withOwnSettings: 1 };

/**
 * Opens every socket that Hookline sends on, and only to the very addresses that the guard has allowed,
 * unless the operator has left names to the proxy.
 */
export class Dialer {
  private readonly handshakes = new Pacer();

  constructor(
    private readonly guard: AddressGuard,
    private readonly resolver: HostResolver,
    private readonly negotiator: TlsNegotiator,
    private readonly proxy?: EgressProxy,
  ) {}

  async dial(origin: Origin, tenant: string, signal: AbortSignal, onStage: OnStage): Promise<Socket> {
    const { host, port, secure } = origin;
    let hosts = [host];
    if (!this.isLeftToProxy(origin)) {
      onStage('looking up the host');
      hosts = this.guard.allowedAmong(isIP(host) ? hosts : await this.lookUp(origin, signal), secure);
    }

    onStage('connecting');
    const cost = origin.tls ? HANDSHAKE_COST.withOwnSettings : HANDSHAKE_COST.tls;
    await this.handshakes.turn(tenant, secure ? cost : HANDSHAKE_COST.plain, signal);
    const socket = await (this.proxy
      ? this.proxy.tunnelToAny(hosts, port, signal, onStage)
      : connectToAny(hosts, port, signal));
    if (!secure) return socket;

    onStage('negotiating TLS');
    try {
      return writeInPieces(await this.negotiator.negotiate(socket, origin, signal));
    } catch (error) {
      throw origin.tls?.cert && isHangUp(error) ? certificateHangUp(origin) : tlsFailure(host, error);
    }
  }

  /** The guard still checks IP addresses and localhost, and plain HTTP where only certain networks allow it. */
  private isLeftToProxy({ host, secure }: Origin): boolean {
    if (!this.proxy?.resolvesNames) return false;
    return !isIP(host) && !isLocalhost(host) && (secure || this.guard.allowHttp);
  }

  private lookUp({ host, secure }: Origin, signal: AbortSignal): Promise<readonly string[]> {
    const refusal = this.guard.refusalOfScheme(secure);
    if (refusal) throw new SendFailure('blocked.plain_http', refusal);
    return this.resolver.resolve(host, signal);
  }
}
