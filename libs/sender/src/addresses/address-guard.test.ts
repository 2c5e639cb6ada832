import { describe, expect, it } from '@jest/globals';
import { AddressGuard } from './address-guard.js';
import { refusalOfUrl } from './address-guard.js';

const guardWith = (allowNetworks: string[] = [], allowHttp = false) =>
  new AddressGuard({ allowNetworks, allowHttp });

const NOT_PUBLIC_V4 = [
  ...['0.0.0.0', '0.1.2.3', '10.0.0.0', '10.255.255.255', '100.64.0.0', '100.127.255.255', '127.0.0.1'],
  ...['127.255.255.254', '169.254.0.1', '172.16.0.0', '172.31.255.255', '192.0.0.1', '192.0.2.1'],
  ...['192.88.99.1', '192.168.1.1', '198.18.0.1', '198.19.255.255', '198.51.100.1', '203.0.113.1'],
  ...['224.0.0.1', '239.255.255.255', '240.0.0.1', '255.255.255.255'],
];
const PUBLIC_V4 = [
  '9.255.255.255',
  '11.0.0.0',
  '100.63.255.255',
  '100.128.0.0',
  '172.15.255.255',
  '172.32.0.0',
];

function translatedForms(ipv4: string): string[] {
  const hex = Buffer.from(ipv4.split('.').map(Number)).toString('hex');
  const groups = `${hex.slice(0, 4)}:${hex.slice(4)}`;
  return [`::ffff:${ipv4}`, `::ffff:${groups}`, `64:ff9b::${ipv4}`, `2002:${groups}::1`];
}

describe('the address guard', () => {
  it.each(NOT_PUBLIC_V4)('refuses %s and its IPv6 forms, naming the setting', (ip) => {
    for (const form of [ip, ...translatedForms(ip)]) {
      expect(guardWith().refusalOf(form, true)).toBe(
        `The address ${form} is not public, and is not in HOOKLINE_ALLOW_NETWORKS.`,
      );
    }
  });

  it.each([
    ...['::', '::1', '::7f00:1', '::11.0.0.1', '::ffff:0:a00:1', '64:ff9b:1::1', '100::1', '2001::1'],
    ...['2001:2::1', '2001:db8::1', '3fff::1', '4000::1', 'fc00::1', 'fd12::1', 'fe80::1', 'fe80::1%eth0'],
    ...['fec0::1', 'ff02::1'],
  ])('refuses %s', (ip) => {
    expect(guardWith().refusalOf(ip, true)).toContain('HOOKLINE_ALLOW_NETWORKS');
  });

  it.each([...PUBLIC_V4, ...translatedForms('11.0.0.1'), '2a00::1'])('allows %s', (ip) => {
    expect(guardWith().refusalOf(ip, true)).toBeUndefined();
  });

  it('allows the listed networks and nothing beside them', () => {
    const guard = guardWith(['127.0.0.1/32', '10.1.0.0/16', 'fd00::/64']);
    const allowed = ['127.0.0.1', '::ffff:127.0.0.1', '10.1.255.255', 'fd00::5'];
    const refused = ['127.0.0.2', '::1', '10.2.0.0', 'fd00:0:0:1::5', '64:ff9b::10.1.0.1'];
    expect(guard.allowedAmong([...refused, ...allowed], false)).toEqual(allowed);
  });

  it('does not let an IPv6 network open IPv4 addresses through their mapped form', () => {
    expect(guardWith(['::/0']).refusalOf('::ffff:10.0.0.1', true)).toBeDefined();
  });

  it('lets plain HTTP reach a public address only when told to', () => {
    expect(guardWith(['10.0.0.0/8']).refusalOf('11.0.0.1', false)).toContain('HOOKLINE_ALLOW_HTTP');
    expect(guardWith(['11.0.0.0/8']).refusalOf('11.0.0.1', false)).toBeUndefined();
    expect(guardWith([], true).refusalOf('11.0.0.1', false)).toBeUndefined();
    expect(guardWith([], true).refusalOf('10.0.0.1', false)).toContain('HOOKLINE_ALLOW_NETWORKS');
  });
});

describe('a URL at registration', () => {
  it.each([
    ...['127.0.0.1', '[::ffff:127.0.0.1]', '[::ffff:7f00:1]', '[::1]', '2130706433', '0x7f.1', '0177.0.0.1'],
    ...['127.1', '127.0.0.1.', '%31%32%37.0.0.1', '１２７.0.0.1', '0'],
    ...['localhost', 'LOCALHOST.', 'app.localhost'],
  ])('is refused with the host %s', (host) => {
    for (const scheme of ['http', 'https']) {
      expect(refusalOfUrl(`${scheme}://${host}:8080/`, guardWith())?.message).toMatch(
        /not public.*ALLOW_NETWORKS/,
      );
    }
  });

  it.each([
    ['', 'not valid'],
    ['acme.test/hook', 'not valid'],
    ['https://', 'not valid'],
    ['ftp://acme.test/', 'https://'],
    ['file:///hook', 'https://'],
    ['https://acme.test:0/', 'Port 0'],
    ['http://acme.test/', 'HOOKLINE_ALLOW_HTTP'],
    ['http://11.0.0.1/', 'HOOKLINE_ALLOW_HTTP'],
  ])('is refused as "%s"', (url, reason) => {
    expect(refusalOfUrl(url, guardWith())?.message).toContain(reason);
  });

  it('is accepted whenever DNS could make it reachable', () => {
    const loopback = guardWith(['127.0.0.1/32']);
    expect(refusalOfUrl('https://bücher.test/in', guardWith())).toBeUndefined();
    expect(refusalOfUrl('https://localhost.acme.test/', guardWith())).toBeUndefined();
    expect(refusalOfUrl('http://acme.test/', guardWith([], true))).toBeUndefined();
    expect(refusalOfUrl('http://acme.test/', loopback)).toBeUndefined();
    expect(refusalOfUrl('http://localhost:8080/', loopback)).toBeUndefined();
    expect(refusalOfUrl('http://127.0.0.2/', loopback)).toBeDefined();
  });
});
