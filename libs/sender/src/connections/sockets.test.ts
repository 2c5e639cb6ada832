import { once } from 'node:events';
import { createServer } from 'node:net';
import { createServer as createTlsServer, type TLSSocket } from 'node:tls';
import { afterEach, expect, it } from '@jest/globals';
import { authority, certificateFor } from '../../test/certificate.js';
import { cleanUp, listen, mockProxy, newSender, stubDns } from '../../test/fixtures.js';
import { failureOf } from '../failure.js';
import { MOST_SOCKETS_PER_TENANT, type SocketRequest } from './sockets.js';

afterEach(cleanUp);

function to(port: number, host = '127.0.0.1', secure = false): SocketRequest {
  return { server: { host, port, secure }, tenant: 'acme', timeoutMs: 30_000 };
}

it('goes through the proxy, and is closed with the sender', async () => {
  const [proxy, server] = [await mockProxy(), await listen(createServer((socket) => socket.pipe(socket)))];
  const { sender } = newSender({ proxyUrl: proxy.url });
  const socket = await sender.connect(to(server.port));
  socket.write('hello');
  expect(String(await once(socket, 'data'))).toBe('hello');
  expect(proxy.requests).toMatchObject([{ target: `127.0.0.1:${server.port}` }]);
  await sender.close();
  expect(socket.destroyed).toBe(true);
  await expect(sender.connect(to(server.port))).rejects.toMatchObject({ code: 'connection.sender_closed' });
});

it('checks the certificate, and does not offer HTTP', async () => {
  const ca = await authority('Test CA');
  const options = { ...(await certificateFor('127.0.0.1', ca)), ALPNProtocols: ['http/1.1'] };
  const request = to((await listen(createTlsServer(options))).port, '127.0.0.1', true);
  const { sender } = newSender();
  const socket = (await sender.connect({ ...request, ca: ca.cert })) as TLSSocket;
  expect(socket.alpnProtocol).toBe(false);
  await expect(sender.connect(request)).rejects.toMatchObject({ code: expect.stringMatching(/^tls\./) });
});

it('needs TLS where no network is allowed', async () => {
  const dns = await stubDns(() => []);
  const { sender } = newSender({ allowNetworks: [], dnsServers: [dns.address] });
  await expect(sender.connect(to(9092, 'kafka.test'))).rejects.toMatchObject({ code: 'blocked.needs_tls' });
  expect(dns.queries).toEqual([]);
});

it('bounds the sockets of each tenant, and counts none that has timed out', async () => {
  const dns = await stubDns(() => new Promise(() => undefined));
  const server = await listen(createServer());
  const { sender } = newSender({ dnsServers: [dns.address] });
  const waiting = Array.from({ length: MOST_SOCKETS_PER_TENANT }, () =>
    sender
      .connect({ ...to(9092, 'kafka.test'), timeoutMs: 50 })
      .catch((error: unknown) => failureOf(error).code),
  );
  const [same, other] = [
    sender.connect(to(server.port)),
    sender.connect({ ...to(server.port), tenant: 'other' }),
  ];
  await expect(same).rejects.toThrow('which is the limit');
  expect((await other).destroyed).toBe(false);
  expect(new Set(await Promise.all(waiting))).toEqual(new Set(['timeout.dns']));
  expect((await sender.connect(to(server.port))).destroyed).toBe(false);
});
