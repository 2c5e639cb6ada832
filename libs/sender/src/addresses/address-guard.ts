import { isIPv4, isIP } from 'node:net';
import ipaddr from 'ipaddr.js';
import { SendFailure } from '../failure.js';
import { isLocalhost, LOOPBACK_ADDRESSES } from './system-names.js';
import { parseTarget } from '../target.js';

type Address = ipaddr.IPv4 | ipaddr.IPv6;

const GLOBAL_UNICAST_V6 = ipaddr.IPv6.parseCIDR('2000::/3');
const NAT64 = ipaddr.IPv6.parseCIDR('64:ff9b::/96');
const SIX_TO_FOUR = ipaddr.IPv6.parseCIDR('2002::/16');

const PLAIN_HTTP_REFUSAL =
  'Plain HTTP goes only to the networks in HOOKLINE_ALLOW_NETWORKS, so use HTTPS or set HOOKLINE_ALLOW_HTTP.';

/** Decides which IP addresses may be connected to. It does no I/O. */
export class AddressGuard {
  private readonly networks: [Address, number][];
  readonly allowHttp: boolean;

  constructor(policy: { allowNetworks: readonly string[]; allowHttp: boolean }) {
    this.networks = policy.allowNetworks.map((cidr) => ipaddr.parseCIDR(cidr));
    this.allowHttp = policy.allowHttp;
  }

  /** Why this IP address may not be connected to, or undefined. */
  refusalOf(ip: string, secure: boolean): string | undefined {
    const address = parseAddress(ip);
    if (this.networks.some((network) => network[0].kind() === address.kind() && address.match(network))) {
      return undefined;
    }
    if (!isPublic(address)) return `The address ${ip} is not public, and is not in HOOKLINE_ALLOW_NETWORKS.`;
    return secure || this.allowHttp ? undefined : PLAIN_HTTP_REFUSAL;
  }

  /** Why no address at all may be connected to in this way, or undefined. */
  refusalOfScheme(secure: boolean): string | undefined {
    return secure || this.allowHttp || this.networks.length > 0 ? undefined : PLAIN_HTTP_REFUSAL;
  }

  /** @throws SendFailure with the first address's refusal, if none is allowed. */
  allowedAmong(ips: readonly string[], secure: boolean): string[] {
    const allowed = ips.filter((ip) => this.refusalOf(ip, secure) === undefined);
    if (allowed.length > 0) return allowed;
    const [address] = ips;
    if (address === undefined) throw new SendFailure('dns.no_address', 'The host has no address.');
    const refusal = this.refusalOf(address, secure) ?? '';
    if (refusal === PLAIN_HTTP_REFUSAL) throw new SendFailure('blocked.plain_http', refusal);
    throw new SendFailure('blocked.private_address', refusal, { address });
  }
}

/** An IPv4-mapped address is the IPv4 address, since that is where the kernel connects. */
function parseAddress(ip: string): Address {
  if (isIPv4(ip)) return ipaddr.IPv4.parse(ip);
  // ipaddr.js takes ::a.b.c.d for ::ffff:a.b.c.d, so URL rewrites it in hexadecimal first, less any zone.
  const { hostname } = new URL(`http://[${ip.replace(/%.*/, '')}]`);
  return ipaddr.process(hostname.slice(1, -1));
}

function isPublic(address: Address): boolean {
  if (address instanceof ipaddr.IPv4) return address.range() === 'unicast';
  // A gateway forwards these two to the IPv4 address inside them.
  if (address.match(NAT64)) return isPublic(new ipaddr.IPv4(address.toByteArray().slice(12)));
  if (address.match(SIX_TO_FOUR)) return isPublic(new ipaddr.IPv4(address.toByteArray().slice(2, 6)));
  return address.match(GLOBAL_UNICAST_V6) && address.range() === 'unicast';
}

/** Why `url` can never be sent to, whatever DNS may say later, or undefined. */
export function refusalOfUrl(url: string, guard: AddressGuard): SendFailure | undefined {
  try {
    const { host, secure } = parseTarget(url).origin;
    if (isIP(host)) guard.allowedAmong([host], secure);
    else if (isLocalhost(host)) guard.allowedAmong(LOOPBACK_ADDRESSES, secure);
    else if (guard.refusalOfScheme(secure)) return new SendFailure('blocked.plain_http', PLAIN_HTTP_REFUSAL);
    return undefined;
  } catch (error) {
    if (error instanceof SendFailure) return error;
    throw error;
  }
}
