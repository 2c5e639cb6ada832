import { beforeAll, describe, expect, test } from '@jest/globals';
import { type KeyAndCertificate, selfSignedCertificate } from '../../libs/sender/test/certificate.js';
import { cleanUp, fileWith } from '../../libs/sender/test/fixtures.js';
import { type MockProxy, type MockProxyOptions, startMockProxy } from '../../libs/sender/test/mock-proxy.js';
import {
  expectSigned,
  type Hookline,
  onCleanup,
  type Resolver,
  startHookline,
  startReceiver,
  startResolver,
} from '../harness/index.js';

const HOST = 'hooks.acme.test';

let resolver: Resolver;
let tls: KeyAndCertificate;
let caFile: string;
/** The one in HTTP_PROXY and its kin. */
let ambient: MockProxy;
let hookline: Hookline;

beforeAll(async () => {
  resolver = await startResolver();
  resolver.names.set(HOST, () => ['127.0.0.1']);
  resolver.names.set('inside.acme.test', () => ['127.0.0.2']);
  tls = await selfSignedCertificate(HOST);
  caFile = fileWith(tls.cert);
  onCleanup(cleanUp);
  ambient = await startProxy();
});

async function startProxy(options?: MockProxyOptions) {
  const proxy = await startMockProxy(options);
  onCleanup(() => proxy.close());
  return proxy;
}

function startWithProxyVariables(settings: Record<string, string> = {}) {
  const { url } = ambient;
  return startHookline({
    HOOKLINE_DNS_SERVERS: resolver.address,
    HOOKLINE_CA_FILE: caFile,
    ...{ HTTP_PROXY: url, HTTPS_PROXY: url, ALL_PROXY: url, http_proxy: url, https_proxy: url },
    NODE_USE_ENV_PROXY: '1',
    ...settings,
  });
}

async function deliverOver(scheme: string) {
  const receiver = await startReceiver(200, scheme === 'https' ? { tls } : {});
  const tenant = hookline.tenant();
  const endpoint = await tenant.subscribe(receiver.urlAt(HOST));
  for (let sent = 0; sent < 2; sent++) await endpoint.reaches(await tenant.publish(), 'delivered');
  expectSigned(receiver.requests[0]!, endpoint.secret);
  expect(receiver.requests[0]!.headers.host).toBe(`${HOST}:${receiver.port}`);
  return receiver;
}

async function attemptsAt(url: string) {
  const tenant = hookline.tenant();
  const endpoint = await tenant.subscribe(url);
  return (await endpoint.reaches(await tenant.publish(), 'dead')).attempts;
}

async function expectForbiddenAddressBlocked(scheme: string) {
  const forbidden = await startReceiver(200, { host: '127.0.0.2', ...(scheme === 'https' && { tls }) });
  const attempts = await attemptsAt(forbidden.urlAt('inside.acme.test'));
  expect(attempts.map(({ failure }) => failure)).toEqual(['blocked', 'blocked', 'blocked']);
  expect(forbidden.connections).toBe(0);
}

describe('with proxy variables alone', () => {
  beforeAll(async () => {
    hookline = await startWithProxyVariables();
  });

  test.each(['http', 'https'])('%s goes directly, and the guard holds', async (scheme) => {
    await deliverOver(scheme);
    await expectForbiddenAddressBlocked(scheme);

    expect(ambient.sockets).toHaveLength(0);
  });
});

describe('with HOOKLINE_PROXY_URL as well', () => {
  let proxy: MockProxy;

  beforeAll(async () => {
    // The guard would refuse this address for a receiver.
    proxy = await startProxy({ host: '127.0.0.2', credentials: 'hookline:s3cret/@' });
    hookline = await startWithProxyVariables({
      HOOKLINE_PROXY_URL: proxy.url.replace('//', '//hookline:s3cret%2F%40@'),
      NO_PROXY: '*',
    });
  });

  test.each(['http', 'https'])(
    '%s goes through one tunnel of that proxy, and the guard holds',
    async (scheme) => {
      const before = proxy.requests.length;

      const receiver = await deliverOver(scheme);
      await expectForbiddenAddressBlocked(scheme);

      expect(proxy.requests.slice(before)).toMatchObject([{ target: `127.0.0.1:${receiver.port}` }]);
      expect([receiver.connections, ambient.sockets.length]).toEqual([1, 0]);
    },
  );

  test("the proxy's refusal is retried, and recorded without its credentials", async () => {
    const receiver = await startReceiver();
    await receiver.close();

    const attempts = await attemptsAt(receiver.url);

    const error = 'The proxy could not reach the receiver (HTTP 502).';
    expect(attempts).toMatchObject(Array(3).fill({ response_status: null, failure: 'connection', error }));
    expect(hookline.processes[0]!.log.join('\n')).not.toContain('s3cret');
  });
});
