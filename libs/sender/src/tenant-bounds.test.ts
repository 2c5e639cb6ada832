import { randomBytes } from 'node:crypto';
import { createServer } from 'node:https';
import type { Socket } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { createServer as createTlsServer } from 'node:tls';
import { afterEach, expect, it } from '@jest/globals';
import { selfSignedCertificate } from '../test/certificate.js';
import {
  cleanUp,
  fileWith,
  httpReceiver,
  listen,
  newSender,
  rawReceiver,
  stubDns,
  until,
} from '../test/fixtures.js';

afterEach(cleanUp);

const MIB = 1024 * 1024;
const { key, cert } = await selfSignedCertificate('hooks.acme.test');

async function secureSender() {
  const dns = await stubDns(() => ['127.0.0.1']);
  return newSender({ dnsServers: [dns.address], caFile: fileWith(cert) });
}

it('sends a large body whole over TLS, also to a receiver that answers before reading it', async () => {
  const bodies: Buffer[] = [];
  const { port } = await listen(
    createServer({ key, cert }, (request, response) => {
      void buffer(request).then((body) => bodies.push(body));
      if (request.url === '/early') response.end();
      else request.on('end', () => response.end());
    }),
  );
  const { post } = await secureSender();
  const body = randomBytes(MIB + 1);

  for (const path of ['late', 'early', 'late']) {
    expect(await post(`https://hooks.acme.test:${port}/${path}`, { body })).toMatchObject({ status: 200 });
  }

  await until(() => bodies.length === 3);
  expect(bodies.map((received) => received.equals(body))).toEqual([true, true, true]);
});

it('keeps no copy of a body for each TLS receiver that does not read it', async () => {
  let begun = 0;
  const { port } = await listen(
    createTlsServer({ key, cert }, (socket) =>
      socket.on('error', () => undefined).once('readable', () => begun++),
    ),
  );
  const { post } = await secureSender();
  // It is more than the kernel takes.
  const body = randomBytes(32 * MIB);
  const before = process.memoryUsage.rss();

  for (let n = 0; n < 10; n++) void post(`https://hooks.acme.test:${port}`, { body });
  await until(() => begun === 10);

  expect(process.memoryUsage.rss() - before).toBeLessThan(100 * MIB);
});

it("stops reading a tenant's answers past 16 with long headers, and counts their status", async () => {
  const sockets: Socket[] = [];
  const { url } = await rawReceiver((socket) => {
    sockets.push(socket);
    socket.write(`HTTP/1.1 200 OK\r\nx-long: ${'a'.repeat(40_000)}`);
  });
  const { post } = newSender();
  const cutShort: unknown[] = [];
  const loud = Array.from({ length: 20 }, () => post(url, { tenant: 'loud' }));
  for (const answer of loud) void answer.then(({ status }) => cutShort.push(status));
  await until(() => cutShort.length >= 4);

  const other = post(url, { tenant: 'other' });
  await until(() => sockets.length === 21);
  expect(cutShort).toEqual([200, 200, 200, 200]);
  for (const socket of sockets) socket.write('\r\ncontent-length: 2\r\n\r\nok');

  expect(String((await other).excerpt)).toBe('ok');
  expect((await Promise.all(loud)).filter(({ excerpt }) => excerpt)).toHaveLength(16);
});

it.each([
  ['one-byte chunks', '1\r\na\r\n'.repeat(2000)],
  ['a chunk extension that never ends', `1\r\na\r\n1;${'a'.repeat(MIB)}`],
])('hangs up on an answer of %s, and counts its status', async (_, body) => {
  const receiver = await rawReceiver((socket) =>
    socket.write(`HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n${body}`),
  );

  const answer = await newSender().post(receiver.url, { timeoutMs: 300_000 });

  expect(answer).toMatchObject({ status: 200, truncated: true });
  await receiver.allClosed();
});

it('ends a request when its signal aborts, and makes none if it has already', async () => {
  const receiver = await httpReceiver(() => undefined);
  const { post } = newSender();
  const caller = new AbortController();
  const answer = post(receiver.url, { signal: caller.signal });
  await until(() => receiver.requests.length === 1);

  caller.abort();

  const left = { status: null, error: 'The caller left before the answer came.' };
  expect(await answer).toMatchObject(left);
  expect(await post(receiver.url, { signal: caller.signal })).toMatchObject(left);
  await receiver.allClosed();
  expect(receiver.sockets).toHaveLength(1);
});
