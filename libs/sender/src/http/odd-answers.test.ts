import { createServer, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { createServer as createTlsServer } from 'node:tls';
import { afterEach, describe, expect, it } from '@jest/globals';
import { selfSignedCertificate } from '../../test/certificate.js';
import { cleanUp, listen, mockProxy, newSender, rawReceiver } from '../../test/fixtures.js';

const STATUS = 'HTTP/1.1 429 Too Many Requests\r\n';
const WAIT = 'Retry-After: 60\r\n';
const BODY = 'Content-Length: 4\r\n\r\nslow';
const CHUNKED = 'Transfer-Encoding: chunked\r\n';
const CHUNKS = '\r\n2\r\nsl\r\n2\r\now\r\n0\r\n\r\n';
const CONTINUE = 'HTTP/1.1 100 Continue\r\n\r\n';
const PLAIN = STATUS + WAIT + BODY;
const UNDERSTOOD = { status: 429, retryAfter: '60', excerpt: Buffer.from('slow'), truncated: false };

const withHeader = (line: string) => `${STATUS}${line}\r\n${WAIT}${BODY}`;
const withStatusLine = (line: string) => `${line}\r\n${WAIT}${BODY}`;
const withLength = (line: string) => `${STATUS}${line}\r\n${WAIT}\r\nslow`;

/** curl reads each of these as it does the plain answer. */
const ODDITIES: [oddity: string, bytes: string, connection: 'kept' | 'closed'][] = [
  ['a control byte in a cookie', withHeader('Set-Cookie: id=a\x01b'), 'kept'],
  ['a folded header', withHeader('X-Note: a\r\n b'), 'kept'],
  ['no reason phrase', withStatusLine('HTTP/1.1 429'), 'kept'],
  ['100 Continue twice before it', CONTINUE + CONTINUE + PLAIN, 'kept'],
  ['103 and 100 before it', `HTTP/1.1 103 Hints\r\nRetry-After: 5\r\n\r\n${CONTINUE}${PLAIN}`, 'kept'],
  ['100 Continue in HTTP/1.0 before it', `HTTP/1.0 100 Continue\r\n\r\n${PLAIN}`, 'closed'],
  ['bare line feeds', PLAIN.replaceAll('\r', ''), 'closed'],
  ['a bare carriage return', withHeader('X-Note: a\rContent-Length: 0'), 'closed'],
  ['a space before a colon', withHeader('X-Note : a'), 'closed'],
  ['a space before the colon of Content-Length', withLength('Content-Length : 4'), 'closed'],
  ['a header name that is no token', withHeader('X Caf\xe9/1: a'), 'closed'],
  ['two spaces before the status', withStatusLine('HTTP/1.1  429 Slow'), 'closed'],
  ['a substatus', withStatusLine('HTTP/1.1 429.1 Slow'), 'closed'],
  ['the version 2', withStatusLine('HTTP/2 429'), 'closed'],
  ['a repeated Content-Length', withHeader('Content-Length: 4'), 'closed'],
  ['a conflicting Content-Length', withHeader('Content-Length: 2'), 'closed'],
  ['a list for Content-Length', withLength('Content-Length: 4, 4'), 'closed'],
  ['Content-Length before chunked', `${STATUS}Content-Length: 2\r\n${CHUNKED}${WAIT}${CHUNKS}`, 'closed'],
  ['Content-Length after chunked', `${STATUS}${CHUNKED}Content-Length: 99\r\n${WAIT}${CHUNKS}`, 'closed'],
  ['bare line feeds in its chunks', STATUS + CHUNKED + WAIT + CHUNKS.replaceAll('\r', ''), 'closed'],
  ['spaces after a chunk size', `${STATUS}${CHUNKED}${WAIT}\r\n4  \r\nslow\r\n0\r\n\r\n`, 'closed'],
  ['a header of 90 kB', withHeader(`X-Big: ${'x'.repeat(90_000)}`), 'closed'],
  ['3,000 headers', withHeader(Array(3000).fill('X-Note: abc').join('\r\n')), 'closed'],
];

afterEach(cleanUp);

async function writeInPieces(socket: Socket, bytes: string) {
  const size = Math.ceil(bytes.length / 20);
  socket.setNoDelay();
  for (let at = 0; at < bytes.length; at += size) {
    socket.write(bytes.slice(at, at + size), 'latin1');
    await sleep(1);
  }
}

describe('an answer', () => {
  it.each(ODDITIES)('with %s is understood', async (_oddity, bytes, connection) => {
    const receiver = await rawReceiver((socket) => socket.write(bytes, 'latin1'));
    const { post } = newSender();

    expect([await post(receiver.url), await post(receiver.url)]).toMatchObject([UNDERSTOOD, UNDERSTOOD]);
    expect(receiver.sockets).toHaveLength(connection === 'kept' ? 1 : 2);
  });

  it.each(ODDITIES)('with %s is understood in pieces, over TLS and a proxy', async (_oddity, bytes) => {
    const { key, cert } = await selfSignedCertificate('127.0.0.1');
    const { port } = await listen(
      createTlsServer({ key, cert }, (socket) => {
        socket.on('error', () => undefined).once('data', () => void writeInPieces(socket, bytes));
      }),
    );
    const { post } = newSender({ proxyUrl: (await mockProxy()).url });

    expect(await post(`https://127.0.0.1:${port}/`, { tls: { ca: cert } })).toMatchObject(UNDERSTOOD);
  });

  it('that is odd keeps all its headers, and may end by closing the connection', async () => {
    const head = `HTTP/1.0 429\nX-A : 1\nx-a: 2\n 3\nConstructor: c\nno colon\n${WAIT}`;
    const receiver = await rawReceiver((socket) => socket.end(`${head}\nslow`));

    const answer = await newSender().post(receiver.url);

    expect(answer).toMatchObject(UNDERSTOOD);
    expect(answer.headers).toEqual({ 'x-a': ['1', '2 3'], constructor: 'c', 'retry-after': '60' });
  });

  it.each([
    ['headers are cut off', (socket: Socket) => socket.end(`${STATUS}${WAIT}X-No`)],
    ['headers stall', (socket: Socket) => socket.write(`${STATUS}X-Note : a\r\n${WAIT}`)],
    ['length is nonsense', (socket: Socket) => socket.write(withLength('Content-Length: -1'))],
    ['chunks are nonsense', (socket: Socket) => socket.write(`${STATUS}${CHUNKED}${WAIT}\r\nslow\r\n`)],
  ])('whose %s keeps its status and Retry-After', async (_how, respond) => {
    const receiver = await rawReceiver(respond);

    const answer = await newSender().post(receiver.url, { timeoutMs: 1500 });

    expect(answer).toMatchObject({ status: 429, retryAfter: '60', excerpt: null, truncated: true });
    await receiver.allClosed();
  });

  it('keeps each Retry-After that it has', async () => {
    const receiver = await rawReceiver((socket) => socket.write(withHeader('Retry-After: 1')));

    expect(await newSender().post(receiver.url)).toMatchObject({ retryAfter: ['1', '60'] });
  });

  it('that is odd and long is cut to 4 KiB', async () => {
    const receiver = await rawReceiver((socket) => socket.write(`HTTP/1.1 500\n\n${'x'.repeat(100_000)}`));

    const answer = await newSender().post(receiver.url);

    expect(answer).toMatchObject({ status: 500, excerpt: Buffer.alloc(4096, 'x'), truncated: true });
  });

  it.each([CONTINUE, 'HTTP/1.1 100\n\n'])('is not awaited behind %j without end', async (interim) => {
    const receiver = await rawReceiver((socket) => socket.write(interim.repeat(40_000)));

    expect(await newSender().post(receiver.url)).toMatchObject({
      failure: 'connection',
      error: "The answer's headers are too large.",
    });
  });

  it('that is odd, and comes before the body is read, does not cut the body short', async () => {
    const body = Buffer.alloc(32_000_000);
    const receiver = await rawReceiver((socket) => socket.write('HTTP/1.1 200 OK\nContent-Length: 0\n\n'));

    expect(await newSender().post(receiver.url, { body })).toMatchObject({ status: 200, truncated: false });

    await receiver.allClosed();
    expect(receiver.sockets[0]!.bytesRead).toBeGreaterThan(body.length);
  });

  it('that refuses a body before it is sent, and reads no more, is understood', async () => {
    const receiver = await rawReceiver((socket) => socket.pause().write(PLAIN.replaceAll('\r', '')));

    expect(await newSender().post(receiver.url, { body: Buffer.alloc(32_000_000) })).toMatchObject(
      UNDERSTOOD,
    );
  });
});

describe('the rest of an answer', () => {
  const REST = 'HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n';

  it.each([
    [204, `Content-Length: ${REST.length}\r\n`],
    [204, CHUNKED],
    [304, `Content-Length : ${REST.length}\r\n`],
    [500, `Content-Length: ${REST.length}\r\nContent-Length: 0\r\n`],
    [500, `Content-Length: 0, ${REST.length}\r\n`],
    [500, 'Content-Length : 0\r\n'],
    [500, 'Content-Length: 0\r\nTransfer-Encoding : chunked\r\n'],
    [500, `Content-Length: 0\r\n ${REST.length}\r\n`],
  ])('of %i with %j is not taken for the next answer when it comes late', async (status, headers) => {
    const receiver = await rawReceiver((socket, turn) =>
      socket.write(turn === 1 ? `HTTP/1.1 ${status} X\r\n${headers}\r\n` : REST),
    );
    const { post } = newSender();
    const send = () => post(receiver.url, { timeoutMs: 1500 });

    expect([await send(), await send()]).toMatchObject([{ status }, { status }]);
  });

  it.each(['junk', REST])('such as %j is not taken for the next answer when it comes along', async (rest) => {
    const receiver = await rawReceiver((socket) => socket.write(PLAIN + rest));
    const { post } = newSender();

    expect([await post(receiver.url), await post(receiver.url)]).toMatchObject([UNDERSTOOD, UNDERSTOOD]);
  });
});

describe("a proxy's answer", () => {
  it.each([
    'HTTP/1.0 200 Connection established\n\n',
    'HTTP/1.0  200\r\nVia : old\x01\r\n\r\n',
    'HTTP/1.1 200 OK\r\nContent-Length: 5\r\nContent-Length: 5\r\n\r\n',
    `${CONTINUE}HTTP/1.1 200 OK\r\n${CHUNKED}\r\n`,
  ])('of %j opens the tunnel', async (bytes) => {
    const proxy = await listen(
      createServer((socket) => {
        socket.on('data', (chunk) => {
          if (chunk.includes('CONNECT ')) void writeInPieces(socket, bytes);
          else if (chunk.includes('POST ')) socket.write(PLAIN);
        });
      }),
    );

    expect(await newSender({ proxyUrl: proxy.url }).post(proxy.url)).toMatchObject(UNDERSTOOD);
  });
});
