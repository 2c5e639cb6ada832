import { createServer, type Socket } from 'node:net';
import { afterEach, describe, expect, it } from '@jest/globals';
import { InvalidSettings } from '#core';
import { selfSignedCertificate } from '../../test/certificate.js';
import {
  cleanUp,
  fileWith,
  httpReceiver,
  listen,
  mockProxy,
  newSender,
  rawReceiver,
  stubDns,
  tlsReceiver,
  until,
} from '../../test/fixtures.js';
import type { MockProxy } from '../../test/mock-proxy.js';

afterEach(cleanUp);

const targetsOf = (proxy: MockProxy) => proxy.requests.map(({ target }) => target);
const withCredentials = (url: string, credentials = 'hookline:s3cret') =>
  url.replace('//', `//${credentials}@`);

/** A proxy that writes its own bytes. */
function rawProxy(respond: (socket: Socket) => unknown) {
  return listen(createServer((socket) => socket.once('data', () => respond(socket))));
}

describe.each(['http', 'https'])('an %s proxy', (scheme) => {
  /** The proxy's address is one that the guard refuses. */
  async function throughProxy() {
    const tls = await selfSignedCertificate('127.0.0.2');
    const proxy = await mockProxy({ host: '127.0.0.2', tls: scheme === 'https' ? tls : undefined });
    const dns = await stubDns(() => ['127.0.0.1']);
    return {
      proxy,
      ...newSender({ proxyUrl: proxy.url, dnsServers: [dns.address], caFile: fileWith(tls.cert) }),
    };
  }

  it('carries plain HTTP to the checked address, in one tunnel', async () => {
    const { port, requests } = await httpReceiver((response) => response.end('ok'));
    const { proxy, post } = await throughProxy();
    const url = `http://hooks.acme.test:${port}/in`;
    const body = Buffer.alloc(1_000_000, 'abc');

    const ok = { status: 200, excerpt: Buffer.from('ok') };
    expect([await post(url), await post(url, { body })]).toMatchObject([ok, ok]);

    expect(targetsOf(proxy)).toEqual([`127.0.0.1:${port}`]);
    expect([requests[1]!.url, requests[1]!.headers.host]).toEqual(['/in', `hooks.acme.test:${port}`]);
    expect(requests[1]!.body.equals(body)).toBe(true);
  });

  it("carries HTTPS with the receiver's name and the endpoint's TLS, in one tunnel", async () => {
    const [server, client] = [
      await selfSignedCertificate('hooks.acme.test'),
      await selfSignedCertificate('acme'),
    ];
    const receiver = await tlsReceiver({ ...server, ca: client.cert, requestCert: true });
    const { proxy, sender, post } = await throughProxy();
    const host = `hooks.acme.test:${receiver.port}`;
    const tls = { ca: server.cert, ...client };

    await post(`https://${host}/`, { tls });
    await post(`https://${host}/`, { tls });

    const expected = { host, servername: 'hooks.acme.test', client: 'CN=acme' };
    expect(receiver.seen).toMatchObject([expected, expected]);
    expect(targetsOf(proxy)).toEqual([`127.0.0.1:${receiver.port}`]);
    await sender.close();
    await receiver.allClosed();
  });

  it("does not spare the receiver's certificate its check", async () => {
    const server = await selfSignedCertificate('127.0.0.1');
    const receiver = await tlsReceiver(server);
    const { post } = await throughProxy();

    expect(
      await post(`https://hooks.acme.test:${receiver.port}/`, { tls: { ca: server.cert } }),
    ).toMatchObject({
      failure: 'tls',
      error: 'hooks.acme.test has a certificate for another name (ERR_TLS_CERT_ALTNAME_INVALID).',
    });
    await receiver.allClosed();
  });

  it('has a tunnel that closes on reuse replaced', async () => {
    const receiver = await rawReceiver((socket, turn) =>
      turn === 1 ? socket.write('HTTP/1.1 204 No Content\r\n\r\n') : socket.end(),
    );
    const { proxy, post } = await throughProxy();

    expect([await post(receiver.url), await post(receiver.url)]).toMatchObject([
      { status: 204 },
      { status: 204 },
    ]);
    expect(proxy.requests).toHaveLength(2);
  });
});

describe('behind a proxy, the guard', () => {
  it('blocks a refused address, and a name that moves to one, before the proxy hears of it', async () => {
    const allowed = await httpReceiver((response) => response.setHeader('connection', 'close').end());
    const refused = await httpReceiver(undefined, { host: '127.0.0.2', port: allowed.port });
    let addresses = ['127.0.0.2', '127.0.0.1'];
    const dns = await stubDns(() => addresses);
    const proxy = await mockProxy();
    const { post } = newSender({ proxyUrl: proxy.url, dnsServers: [dns.address] });
    const url = `http://hooks.acme.test:${allowed.port}/`;

    expect(await post(url)).toMatchObject({ status: 200 });
    addresses = ['127.0.0.2'];
    expect([await post(url), await post(refused.url)]).toMatchObject([
      { failure: 'blocked' },
      { failure: 'blocked' },
    ]);
    expect(targetsOf(proxy)).toEqual([`127.0.0.1:${allowed.port}`]);
  });

  it('offers each allowed address in turn, with IPv6 in brackets', async () => {
    const { port } = await httpReceiver();
    const dns = await stubDns(() => ['127.0.0.2', '127.0.0.1']);
    const proxy = await mockProxy();
    const { post } = newSender({
      proxyUrl: proxy.url,
      dnsServers: [dns.address],
      allowNetworks: ['127.0.0.0/30', '::1/128'],
    });
    await (await httpReceiver(undefined, { host: '127.0.0.2', port })).close();

    expect(await post(`http://hooks.acme.test:${port}/`)).toMatchObject({ status: 200 });
    await post(`http://[::1]:${port}/`);
    expect(targetsOf(proxy)).toEqual([`127.0.0.2:${port}`, `127.0.0.1:${port}`, `[::1]:${port}`]);
  });
});

describe('with ?dns=proxy', () => {
  async function leavingNames(options: { allowHttp: boolean; allowNetworks: string[] }) {
    const dns = await stubDns(() => ['127.0.0.2']);
    const proxy = await mockProxy({ names: { 'hooks.acme.test': '127.0.0.1' } });
    return {
      dns,
      proxy,
      ...newSender({ ...options, proxyUrl: `${proxy.url}?dns=proxy`, dnsServers: [dns.address] }),
    };
  }

  it('a name goes to the proxy without a lookup', async () => {
    const server = await selfSignedCertificate('hooks.acme.test');
    const [secure, plain] = [await tlsReceiver(server), await httpReceiver()];
    const { dns, proxy, post } = await leavingNames({ allowHttp: true, allowNetworks: [] });
    const hosts = [`hooks.acme.test:${secure.port}`, `hooks.acme.test:${plain.port}`] as const;

    expect(await post(`https://${hosts[0]}/`, { tls: { ca: server.cert } })).toMatchObject({ status: 200 });
    expect(await post(`http://${hosts[1]}/`)).toMatchObject({ status: 200 });
    expect(targetsOf(proxy)).toEqual(hosts);
    expect(dns.queries).toEqual([]);
  });

  it.each(['https://127.0.0.2', 'https://2130706434', 'https://localhost', 'http://hooks.acme.test'])(
    'the guard still blocks %s',
    async (origin) => {
      const { port } = await httpReceiver();
      const { proxy, post } = await leavingNames({ allowHttp: false, allowNetworks: ['127.0.0.3/32'] });

      expect(await post(`${origin}:${port}/`)).toMatchObject({ failure: 'blocked' });
      expect(proxy.sockets).toHaveLength(0);
    },
  );
});

describe("a proxy's credentials", () => {
  it('are decoded, and go to the proxy alone', async () => {
    const receiver = await httpReceiver();
    const proxy = await mockProxy({ credentials: 'hook@line:p:/ä%' });
    const proxyUrl = withCredentials(proxy.url, 'hook%40line:p%3A%2F%C3%A4%25');

    expect(await newSender({ proxyUrl }).post(receiver.url)).toMatchObject({ status: 200 });
    expect(receiver.requests[0]!.headers).not.toHaveProperty('proxy-authorization');
  });

  it('are not sent to a proxy whose certificate is not trusted', async () => {
    const receiver = await httpReceiver();
    const tls = await selfSignedCertificate('127.0.0.1');
    const proxy = await mockProxy({ tls });

    expect(await newSender({ proxyUrl: withCredentials(proxy.url) }).post(receiver.url)).toMatchObject({
      failure: 'tls',
      error: 'The proxy has a self-signed certificate (DEPTH_ZERO_SELF_SIGNED_CERT).',
    });
    expect(proxy.requests).toEqual([]);
  });

  it.each([
    ['socks5://hookline:s3cret@proxy.test', 'must be an http:// or https:// URL'],
    ['http://hookline:s3cret%@proxy.test', 'must have its user name and password percent-encoded'],
    ['http://hookline:123/s3cret@proxy.test', 'may have nothing after its port but ?dns=proxy'],
    ['http://hookline:s3cret@proxy.test?dns=remote', 'may have nothing after its port but ?dns=proxy'],
  ])('are not quoted when %s is refused', (proxyUrl, reason) => {
    expect(() => newSender({ proxyUrl })).toThrow(InvalidSettings);
    expect(() => newSender({ proxyUrl })).toThrow(new InvalidSettings(`HOOKLINE_PROXY_URL ${reason}.`));
  });
});

describe('a proxy that', () => {
  it.each([
    [407, 'The proxy wants other credentials, or does not allow this receiver (HTTP 407).'],
    [403, 'The proxy does not allow a connection to the receiver (HTTP 403).'],
    [502, 'The proxy could not reach the receiver (HTTP 502).'],
    [302, 'The proxy refused to open a tunnel (HTTP 302).'],
  ])("answers %i is not taken for the receiver, and isn't gone round", async (status, error) => {
    const receiver = await httpReceiver();
    const proxy = await rawProxy((socket) =>
      socket.write(`HTTP/1.1 ${status} s3cret\r\nContent-Length: 6\r\n\r\ns3cret`),
    );

    const answer = await newSender({ proxyUrl: withCredentials(proxy.url) }).post(receiver.url);

    expect(answer).toMatchObject({ status: null, failure: 'connection', error, excerpt: null });
    expect(receiver.sockets).toHaveLength(0);
    await proxy.allClosed();
  });

  it.each([
    ['hangs up', '', ' (ECONNRESET)'],
    ['does not speak HTTP', 'SSH-2.0\r\n', ''],
  ])('%s is named as the cause', async (_how, bytes, code) => {
    const receiver = await httpReceiver();
    const proxy = await rawProxy((socket) => socket.end(bytes));

    expect(await newSender({ proxyUrl: proxy.url }).post(receiver.url)).toMatchObject({
      failure: 'connection',
      error: `The proxy gave no valid answer to the request for a tunnel${code}.`,
    });
  });

  it.each([
    ['http', 'waiting for the proxy to open a tunnel'],
    ['https', 'connecting to the proxy'],
  ])('is silent over %s is left at the deadline', async (scheme, stage) => {
    const receiver = await httpReceiver();
    const proxy = await rawProxy(() => undefined);
    const { post } = newSender({ proxyUrl: `${scheme}://127.0.0.1:${proxy.port}` });

    expect(await post(receiver.url, { timeoutMs: 1500 })).toMatchObject({
      failure: 'timeout',
      error: `The attempt timed out after 1500 ms while ${stage}.`,
    });
    await proxy.allClosed();
  });

  it('is silent is left when the sender closes', async () => {
    const receiver = await httpReceiver();
    let asked = false;
    const proxy = await rawProxy(() => (asked = true));
    const { sender, post } = newSender({ proxyUrl: `http://localhost:${proxy.port}` });
    const inFlight = post(receiver.url);
    await until(() => asked);

    await sender.close();

    expect(await inFlight).toMatchObject({ error: 'The sender was closed.' });
    await proxy.allClosed();
  });

  it("is down isn't gone round", async () => {
    const receiver = await httpReceiver();
    const proxy = await mockProxy();
    await proxy.close();

    expect(await newSender({ proxyUrl: withCredentials(proxy.url) }).post(receiver.url)).toMatchObject({
      failure: 'connection',
      error: 'The proxy could not be reached (ECONNREFUSED).',
    });
    expect(receiver.sockets).toHaveLength(0);
  });
});
