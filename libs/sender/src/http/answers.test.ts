import { createServer } from 'node:net';
import { Readable } from 'node:stream';
import { afterEach, describe, expect, it } from '@jest/globals';
import { cleanUp, httpReceiver, listen, newSender, rawReceiver } from '../../test/fixtures.js';

const OK = 'HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok';

afterEach(cleanUp);

describe('an answer', () => {
  it.each([301, 302, 303, 307, 308])('of %i is reported and not followed', async (status) => {
    const receiver = await httpReceiver((response) =>
      response.writeHead(status, { location: '/moved' }).end(),
    );

    expect(await newSender().post(`${receiver.url}/hook`)).toMatchObject({ status, failure: null });
    expect(receiver.requests.map(({ url }) => url)).toEqual(['/hook']);
  });

  it.each([
    [4096, false],
    [4097, true],
    [40_000, true],
  ])('of %i bytes is cut to 4 KiB and keeps its connection', async (size, truncated) => {
    const body = Buffer.alloc(size, 'abcdefg');
    const receiver = await httpReceiver((response) => {
      response.write(body.subarray(0, 1000));
      response.end(body.subarray(1000));
    });
    const { post } = newSender();

    const expected = { status: 200, excerpt: body.subarray(0, 4096), truncated };
    expect([await post(receiver.url), await post(receiver.url)]).toMatchObject([expected, expected]);
    expect(receiver.sockets).toHaveLength(1);
  });

  it.each([200, 500])('of %i with 200 MB is cut off rather than read', async (status) => {
    const megabyte = Buffer.alloc(1_000_000, 'x');
    const receiver = await httpReceiver((response) =>
      Readable.from(Array<Buffer>(200).fill(megabyte)).pipe(response.writeHead(status)),
    );

    const answer = await newSender().post(receiver.url);

    expect(answer).toMatchObject({ status, failure: null, truncated: true });
    expect(answer.excerpt).toHaveLength(4096);
    await receiver.allClosed();
    expect(receiver.sockets[0]!.bytesWritten).toBeLessThan(50_000_000);
  });

  it('that drips without end keeps its status, and its socket is closed at the deadline', async () => {
    const receiver = await httpReceiver((response) => {
      response.writeHead(500).write('.');
      const drip = setInterval(() => response.write('.'), 50);
      response.on('close', () => clearInterval(drip));
    });

    const answer = await newSender().post(receiver.url, { timeoutMs: 1500 });

    expect(answer).toMatchObject({ status: 500, failure: null, error: null, truncated: true });
    await receiver.allClosed();
  });

  it.each([
    ['body', 'HTTP/1.1 200 OK\r\nContent-Length: 10\r\n\r\nhalf'],
    ['chunks', 'HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nnonsense\r\n'],
    ['headers', 'HTTP/1.1 200 OK\r\nContent-Ty'],
    ['header size', `HTTP/1.1 200 OK\r\nX-Big: ${'x'.repeat(400_000)}\r\n\r\n`],
  ])('of 200 stands though it breaks in its %s', async (_part, bytes) => {
    const receiver = await rawReceiver((socket) => socket.end(bytes));

    expect(await newSender().post(receiver.url)).toMatchObject({
      status: 200,
      failure: null,
      truncated: true,
    });
  });

  it('may end by closing the connection', async () => {
    const receiver = await rawReceiver((socket) => socket.end('HTTP/1.0 200 OK\r\n\r\nok'));
    const { post } = newSender();

    const expected = { status: 200, excerpt: Buffer.from('ok'), truncated: false };
    expect([await post(receiver.url), await post(receiver.url)]).toMatchObject([expected, expected]);
  });

  it.each(['100 Continue', '102 Processing', '103 Early Hints'])('of %s is not final', async (interim) => {
    const receiver = await rawReceiver((socket, turn) =>
      turn <= 2
        ? socket.write(`HTTP/1.1 ${interim}\r\n\r\n${OK}`)
        : socket.end(`HTTP/1.1 ${interim}\r\n\r\n`),
    );
    const { post } = newSender();

    const ok = { status: 200, excerpt: Buffer.from('ok'), truncated: false };
    expect([await post(receiver.url), await post(receiver.url)]).toMatchObject([ok, ok]);
    expect(await post(receiver.url)).toMatchObject({ status: null, failure: 'connection' });
  });

  it('that comes before the body is read does not cut the body short', async () => {
    const body = Buffer.alloc(32_000_000);
    const receiver = await rawReceiver((socket) => socket.write(OK));
    const { sender, post } = newSender();

    expect(await post(receiver.url, { body })).toMatchObject({ status: 200, truncated: false });

    await sender.close();
    await receiver.allClosed();
    expect(receiver.sockets[0]!.bytesRead).toBeGreaterThan(body.length);
  });

  it('that is not HTTP is a connection failure', async () => {
    const receiver = await rawReceiver((socket) => socket.write('220 mail.acme.test ESMTP\r\n'));

    expect(await newSender().post(receiver.url)).toMatchObject({
      failure: 'connection',
      error: 'The answer is not valid HTTP.',
    });
  });

  it.each([
    ['http', 'waiting for an answer'],
    ['https', 'negotiating TLS'],
  ])('that never comes over %s times out, and its socket is closed', async (scheme, stage) => {
    const receiver = await listen(createServer((socket) => socket.resume()));

    const answer = await newSender().post(`${scheme}://127.0.0.1:${receiver.port}/`, { timeoutMs: 1500 });

    expect(answer).toMatchObject({
      status: null,
      failure: 'timeout',
      error: `The attempt timed out after 1500 ms while ${stage}.`,
    });
    await receiver.allClosed();
  });
});
