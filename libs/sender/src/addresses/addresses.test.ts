import { afterEach, describe, expect, it } from '@jest/globals';
import { afterTest, cleanUp, httpReceiver, newSender, stubDns } from '../../test/fixtures.js';

afterEach(cleanUp);

/** Receivers on one port of 127.0.0.1 and 127.0.0.2. They close each connection, so every request connects. */
async function twoReceivers() {
  const first = await httpReceiver((response) => response.setHeader('connection', 'close').end());
  const second = await httpReceiver(undefined, { host: '127.0.0.2', port: first.port });
  return { first, second, url: `http://hooks.acme.test:${first.port}/` };
}

describe('at connect time, the guard', () => {
  it.each(['127.0.0.1', '[::ffff:127.0.0.1]', '[::ffff:7f00:1]', '2130706433', 'localhost'])(
    'blocks %s by default, as registration does',
    async (host) => {
      const receiver = await httpReceiver();
      const { sender, post } = newSender({ allowNetworks: [], allowHttp: true });
      const url = `http://${host}:${receiver.port}/`;

      expect(sender.refusalOf(url)?.message).toContain('HOOKLINE_ALLOW_NETWORKS');
      expect(await post(url)).toMatchObject({
        status: null,
        failure: 'blocked',
        error: sender.refusalOf(url)?.message,
      });
      expect(receiver.sockets).toHaveLength(0);
    },
  );

  it('opens the allowed network only', async () => {
    const { first, second } = await twoReceivers();
    const { post } = newSender();

    expect(await post(first.url)).toMatchObject({ status: 200 });
    expect(await post(`http://localhost:${first.port}/`)).toMatchObject({ status: 200 });
    expect(await post(second.url)).toMatchObject({ failure: 'blocked' });
    expect(second.sockets).toHaveLength(0);
  });

  it('blocks a name that has moved to a refused address', async () => {
    const { second, url } = await twoReceivers();
    let address = '127.0.0.1';
    const dns = await stubDns(() => [address]);
    const { post } = newSender({ dnsServers: [dns.address] });

    expect(await post(url)).toMatchObject({ status: 200 });
    address = '127.0.0.2';
    expect(await post(url)).toMatchObject({
      failure: 'blocked',
      error: 'The address 127.0.0.2 is not public, and is not in HOOKLINE_ALLOW_NETWORKS.',
    });
    expect(second.sockets).toHaveLength(0);
  });

  it('passes over a refused answer, even when the allowed one is closed', async () => {
    const { first, second, url } = await twoReceivers();
    const dns = await stubDns(() => ['127.0.0.2', '127.0.0.1']);
    const { post } = newSender({ dnsServers: [dns.address] });

    expect(await post(url)).toMatchObject({ status: 200 });
    await first.close();
    expect(await post(url)).toMatchObject({ failure: 'connection' });
    expect(second.sockets).toHaveLength(0);
  });

  it('tries the next allowed answer when one is closed', async () => {
    const { first, second, url } = await twoReceivers();
    const dns = await stubDns(() => ['127.0.0.1', '127.0.0.2']);
    await first.close();

    await newSender({ allowNetworks: ['127.0.0.0/30'], dnsServers: [dns.address] }).post(url);

    expect(second.requests).toHaveLength(1);
  });

  it('blocks plain HTTP without a lookup when no address could allow it', async () => {
    const { url } = await twoReceivers();
    const dns = await stubDns(() => ['127.0.0.1']);

    const answer = await newSender({ allowNetworks: [], dnsServers: [dns.address] }).post(url);

    expect(answer.failure).toBe('blocked');
    expect(answer.error).toContain('HOOKLINE_ALLOW_HTTP');
    expect(dns.queries).toEqual([]);
  });

  it('is not bypassed by proxy variables', async () => {
    const { first, second } = await twoReceivers();
    const proxy = await httpReceiver();
    const before = process.env;
    afterTest(() => (process.env = before));
    const variables = ['HTTP_PROXY', 'HTTPS_PROXY', 'http_proxy', 'https_proxy'].map(
      (n) => [n, proxy.url] as const,
    );
    process.env = { ...before, ...Object.fromEntries(variables), NO_PROXY: '', no_proxy: '' };
    const { post } = newSender();

    expect(await post(first.url)).toMatchObject({ status: 200 });
    expect(await post(second.url)).toMatchObject({ failure: 'blocked' });
    expect(proxy.sockets).toHaveLength(0);
  });
});
