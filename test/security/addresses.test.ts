import { networkInterfaces } from 'node:os';
import { beforeAll, describe, expect, test } from '@jest/globals';
import {
  expectProblem,
  type Hookline,
  type Receiver,
  type Resolver,
  startHookline,
  startReceiver,
  startResolver,
} from '../harness/index.js';

let hookline: Hookline;
let resolver: Resolver;

beforeAll(async () => {
  resolver = await startResolver();
});

function register(url: string) {
  return hookline.api.request('POST', '/api/webhooks', { tenant: 'acme', url, events: ['*'] });
}

describe('by default', () => {
  let listeners: Receiver[];
  let port: number;
  const connections = () => listeners.reduce((sum, listener) => sum + listener.connections, 0);

  beforeAll(async () => {
    hookline = await startHookline({
      HOOKLINE_ALLOW_NETWORKS: undefined,
      HOOKLINE_DNS_SERVERS: resolver.address,
    });
    listeners = [await startReceiver()];
    port = listeners[0]!.port;
    const hasIPv6 = Object.values(networkInterfaces()).some((list) =>
      list?.some(({ address }) => address === '::1'),
    );
    if (hasIPv6) listeners.push(await startReceiver(200, { host: '::1', port }));
  });

  test.each(['127.0.0.1', '[::ffff:127.0.0.1]', '[::ffff:7f00:1]', '[::1]', '2130706433'])(
    'loopback written as %s is refused, with the setting that would allow it',
    async (host) => {
      for (const scheme of ['http', 'https']) {
        const response = await register(`${scheme}://${host}:${port}/`);
        expectProblem(response, 400, 'url');
        expect(response.text).toContain('HOOKLINE_ALLOW_NETWORKS');
      }
      expect(connections()).toBe(0);
    },
  );

  test('a name that resolves to loopback is blocked, for deliveries and test pings alike', async () => {
    const tenant = hookline.tenant();
    const endpoint = await tenant.subscribe(`https://inside.acme.test:${port}/`);
    resolver.names.set('inside.acme.test', () => ['127.0.0.1']);

    const { attempts } = await endpoint.reaches(await tenant.publish(), 'dead');
    expect(attempts.map((attempt) => attempt.failure)).toEqual(['blocked', 'blocked', 'blocked']);
    expect((await endpoint.ping()).attempt.failure).toBe('blocked');
    expect(connections()).toBe(0);
  });
});

describe('with only 127.0.0.1/32 allowed, and proxy variables set', () => {
  let proxy: Receiver;

  beforeAll(async () => {
    proxy = await startReceiver();
    const url = new URL(proxy.url).origin;
    hookline = await startHookline({
      HOOKLINE_ALLOW_NETWORKS: '127.0.0.1/32',
      HOOKLINE_DNS_SERVERS: resolver.address,
      ...{ HTTP_PROXY: url, HTTPS_PROXY: url, http_proxy: url, https_proxy: url },
    });
  });

  /** An endpoint at `name`, with a listener at the same port of an allowed and a forbidden address. */
  async function subscribeAt(name: string) {
    const allowed = await startReceiver();
    const forbidden = await startReceiver(200, { host: '127.0.0.2', port: allowed.port });
    const tenant = hookline.tenant();
    return { allowed, forbidden, tenant, endpoint: await tenant.subscribe(allowed.urlAt(name)) };
  }

  test('that address is reached directly, and its neighbour is refused', async () => {
    const { allowed, forbidden, tenant, endpoint } = await subscribeAt('127.0.0.1');

    expectProblem(await register(forbidden.url), 400, 'url');
    expectProblem(await hookline.api.request('PATCH', endpoint.path, { url: forbidden.url }), 400, 'url');
    const id = await tenant.publish();
    await endpoint.reaches(id, 'delivered');
    expect(allowed.ids).toEqual([id]);
    expect([forbidden.connections, proxy.connections]).toEqual([0, 0]);
  });

  test('a name that moves to a forbidden address after one lookup is blocked from then on', async () => {
    const { allowed, forbidden, tenant, endpoint } = await subscribeAt('moving.acme.test');
    const answers = ['127.0.0.1'];
    resolver.names.set('moving.acme.test', (type) => (type === 'A' ? [answers.pop() ?? '127.0.0.2'] : []));
    // Closing the connection makes the retry look the name up again.
    allowed.answer = (response) => response.writeHead(500, { connection: 'close' }).end();

    const { attempts } = await endpoint.reaches(await tenant.publish(), 'dead');
    const blocked = { failure: 'blocked', error: expect.stringContaining('127.0.0.2') };
    expect(attempts).toMatchObject([{ response_status: 500 }, blocked, blocked]);
    expect([forbidden.connections, proxy.connections]).toEqual([0, 0]);
  });

  test('a forbidden address is no fallback for an allowed one that is closed', async () => {
    const { allowed, forbidden, tenant, endpoint } = await subscribeAt('both.acme.test');
    resolver.names.set('both.acme.test', () => ['127.0.0.1', '127.0.0.2']);
    await allowed.close();

    const { attempts } = await endpoint.reaches(await tenant.publish(), 'dead');
    expect(attempts[0]!.failure).toMatch(/^(blocked|connection)$/);
    expect([forbidden.connections, proxy.connections]).toEqual([0, 0]);
  });
});
