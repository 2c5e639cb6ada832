import { afterEach, describe, expect, it } from '@jest/globals';
import { afterTest, cleanUp, httpReceiver, newSender, stubDns, until } from '../../test/fixtures.js';
import { HostResolver } from './host-resolver.js';
import { SystemNames } from './system-names.js';

const KUBERNETES = 'nameserver 127.0.0.1\nsearch shop.svc.test svc.test # pods\noptions timeout:2 ndots:5\n';
const never = () => new Promise<never>(() => undefined);

afterEach(cleanUp);

function resolverOn(dns: { address: string }, { hosts = '', resolvConf = '' } = {}) {
  const resolver = new HostResolver([dns.address], () => Promise.resolve(new SystemNames(hosts, resolvConf)));
  afterTest(() => resolver.close());
  return (host: string) => resolver.resolve(host, new AbortController().signal);
}

describe('a lookup', () => {
  it('that fails says why, and is not remembered', async () => {
    const receiver = await httpReceiver();
    let reply: string[] | Error = new Error();
    const dns = await stubDns(() => reply, { ttlSeconds: 60 });
    const { post } = newSender({ dnsServers: [dns.address] });
    const url = `http://hooks.acme.test:${receiver.port}/`;

    expect(await post(url)).toMatchObject({
      failure: 'dns',
      error: 'The DNS lookup of hooks.acme.test failed (ESERVFAIL).',
    });
    reply = [];
    expect(await post(url)).toMatchObject({
      failure: 'dns',
      error: 'DNS has no address for hooks.acme.test.',
    });
    reply = ['127.0.0.1'];
    expect(await post(url)).toMatchObject({ status: 200 });
  });

  it('that hangs holds up no other, and ends at the deadline', async () => {
    const { port } = await httpReceiver();
    const dns = await stubDns((name) => (name.endsWith('.slow.test') ? never() : ['127.0.0.1']));
    const { post } = newSender({ dnsServers: [dns.address] });
    let slowEnded = 0;
    const slow = Array.from({ length: 20 }, (_, n) =>
      post(`http://h${n}.slow.test:${port}/`, { timeoutMs: 4000 }).finally(() => slowEnded++),
    );
    await until(() => new Set(dns.queries).size === 20);

    expect(await post(`http://fast.acme.test:${port}/`)).toMatchObject({ status: 200 });

    expect(slowEnded).toBe(0);
    for (const answer of await Promise.all(slow)) {
      expect(answer).toMatchObject({
        failure: 'timeout',
        error: 'The attempt timed out after 4000 ms while looking up the host.',
      });
    }
  });

  it('that ends after the deadline leads to no connection', async () => {
    const [late, other] = [await httpReceiver(), await httpReceiver()];
    let release: (addresses: string[]) => void;
    const held = new Promise<string[]>((resolve) => (release = resolve));
    const dns = await stubDns(() => held);
    const { post } = newSender({ dnsServers: [dns.address] });

    await post(`http://hooks.acme.test:${late.port}/`, { timeoutMs: 100 });
    release!(['127.0.0.1']);

    expect(await post(`http://hooks.acme.test:${other.port}/`)).toMatchObject({ status: 200 });
    expect(late.sockets).toHaveLength(0);
  });

  it.each([
    ['AAAA', 'hangs', never, '127.0.0.1'],
    ['AAAA', 'fails', () => new Error(), '127.0.0.1'],
    ['A', 'hangs', never, '::1'],
    ['A', 'fails', () => new Error(), '::1'],
  ])('does without %s when that query %s', async (brokenType, _how, broken, address) => {
    const dns = await stubDns((_name, type) => (type === brokenType ? broken() : [address]));

    expect(await resolverOn(dns)('hooks.acme.test')).toEqual([address]);
  });

  it('is shared by those who ask at once, and kept for its TTL and no longer', async () => {
    let address = '127.0.0.1';
    const dns = await stubDns(() => [address], { ttlSeconds: 2 });
    const resolve = resolverOn(dns);

    await Promise.all([resolve('hooks.acme.test'), resolve('hooks.acme.test')]);
    address = '127.0.0.2';
    expect(await resolve('hooks.acme.test')).toEqual(['127.0.0.1']);
    expect(dns.queries).toHaveLength(2);

    const expiry = performance.now() + 2100;
    await until(() => performance.now() > expiry);
    expect(await resolve('hooks.acme.test')).toEqual(['127.0.0.2']);
  });

  it('finds localhost and the hosts file without DNS', async () => {
    const dns = await stubDns(() => []);
    const hosts = '# 10.0.0.9 billing\r\n10.0.0.5\tBilling billing.test # ours\r\nfd00::5 billing\r\n';
    const resolve = resolverOn(dns, { hosts });

    expect(await resolve('billing')).toEqual(['10.0.0.5', 'fd00::5']);
    expect(await resolve('billing.test.')).toEqual(['10.0.0.5']);
    expect(await resolve('app.localhost')).toEqual(['127.0.0.1', '::1']);
    expect(dns.queries).toEqual([]);
  });

  it('finds a service by its short name, through the search domains', async () => {
    const dns = await stubDns((name) => (name === 'orders.billing.svc.test' ? ['10.0.0.7'] : []));

    expect(await resolverOn(dns, { resolvConf: KUBERNETES })('orders.billing')).toEqual(['10.0.0.7']);
    expect([...new Set(dns.queries)]).toEqual(['orders.billing.shop.svc.test', 'orders.billing.svc.test']);
  });

  it.each([
    ['fails', () => new Error(), ['hooks.acme.test.svc.test']],
    ['refuses', () => new Error('REFUSED'), []],
    ['is silent', never, []],
  ])('asks for the real name though a search domain %s', async (_how, broken, searchedAfter) => {
    const dns = await stubDns((name) => {
      if (name.endsWith('.shop.svc.test')) return broken();
      return name === 'hooks.acme.test' ? ['10.0.0.7'] : [];
    });
    const resolve = resolverOn(dns, { resolvConf: `${KUBERNETES}options timeout:1` });

    expect(await resolve('hooks.acme.test')).toEqual(['10.0.0.7']);
    expect([...new Set(dns.queries)]).toEqual([
      'hooks.acme.test.shop.svc.test',
      ...searchedAfter,
      'hooks.acme.test',
    ]);
  });

  it('does not say that a name has no address when a search domain failed', async () => {
    const dns = await stubDns((name) => (name.endsWith('.shop.svc.test') ? new Error() : []));

    await expect(resolverOn(dns, { resolvConf: KUBERNETES })('orders')).rejects.toThrow(
      'The DNS lookup of orders failed (ESERVFAIL).',
    );
  });

  it('does not take a wildcard in a search domain for a real name whose lookup failed', async () => {
    const dns = await stubDns((name) => (name.endsWith('.corp.test') ? ['10.0.0.7'] : new Error()));

    await expect(resolverOn(dns, { resolvConf: 'search corp.test' })('acme.test')).rejects.toThrow(
      'ESERVFAIL',
    );
  });

  it('orders the search domains by ndots, and skips them for a name that ends in a dot', () => {
    const names = new SystemNames('', 'search corp.test');

    expect(names.namesToQuery('api')).toEqual(['api.corp.test', 'api']);
    expect(names.namesToQuery('acme.test')).toEqual(['acme.test', 'acme.test.corp.test']);
    expect(names.namesToQuery('acme.test.')).toEqual(['acme.test.']);
  });
});
