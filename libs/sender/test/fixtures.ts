import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer as createHttpServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer as createHttpsServer, type ServerOptions } from 'node:https';
import { createServer as createTcpServer, type AddressInfo, type Server, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { TLSSocket } from 'node:tls';
import { expect } from '@jest/globals';
import { diagnose, failureKindOf, type Answer } from '#core';
import { FAILURE_DIAGNOSES } from '../../core/src/delivery/failure-diagnoses.js';
import { Sender, type OutboundRequest, type SenderOptions } from '../src/index.js';
import { startMockProxy } from './mock-proxy.js';
import { startStubDns } from './stub-dns.js';

const cleanUps: (() => unknown)[] = [];

export function afterTest(cleanUp: () => unknown): void {
  cleanUps.push(cleanUp);
}

/** Stops all that the fixtures have started. Give it to `afterEach`. */
export async function cleanUp(): Promise<void> {
  for (const step of cleanUps.splice(0).reverse()) await step();
}

export async function until(condition: () => boolean, timeoutMs = 20_000): Promise<void> {
  const deadline = Date.now() + timeoutMs;
  while (!condition()) {
    if (Date.now() > deadline) throw new Error(`Never came true: ${condition.toString()}`);
    await sleep(5);
  }
}

/** An answer with its failure as the API shows it. */
function asShown(answer: Answer) {
  const { status, failure } = answer;
  const error = failure?.message ?? null;
  const diagnosis = diagnose({
    responseStatus: status,
    error,
    failureCode: failure?.code,
    failureDetails: failure?.details,
  });
  // Every failure that a test brings about must have the details that its diagnosis quotes.
  const known: Partial<Record<string, string[]>> = FAILURE_DIAGNOSES;
  const quoted = known[failure?.code ?? '']?.[0]?.match(/(?<=\{)\w+/g) ?? [];
  expect(['message', ...Object.keys(failure?.details ?? {})]).toEqual(expect.arrayContaining([...quoted]));
  return { ...answer, failure: failure && failureKindOf(failure), error, diagnosis: diagnosis ?? undefined };
}

/** A sender that may reach 127.0.0.1 and nothing else that is private. */
export function newSender(options: Partial<SenderOptions> = {}) {
  const sender = new Sender({
    allowNetworks: ['127.0.0.1/32'],
    allowHttp: false,
    dnsServers: [],
    proxyUrl: undefined,
    caFile: undefined,
    ...options,
  });
  afterTest(() => sender.close());
  const post = (url: string, request: Partial<OutboundRequest> = {}) =>
    sender.send({ url, headers: {}, body: Buffer.from('{}'), timeoutMs: 30_000, ...request }).then(asShown);
  return { sender, post };
}

export async function stubDns(...args: Parameters<typeof startStubDns>) {
  const dns = await startStubDns(...args);
  afterTest(() => dns.close());
  return dns;
}

export async function mockProxy(...args: Parameters<typeof startMockProxy>) {
  const proxy = await startMockProxy(...args);
  afterTest(() => proxy.close());
  return proxy;
}

/** The path of a new temporary file. */
export function fileWith(text: string): string {
  const directory = mkdtempSync(join(tmpdir(), 'hookline-sender-'));
  afterTest(() => rmSync(directory, { recursive: true }));
  const path = join(directory, 'file.pem');
  writeFileSync(path, text);
  return path;
}

export async function listen(server: Server, { host = '127.0.0.1', port = 0 } = {}) {
  const sockets: Socket[] = [];
  server.on('connection', (socket) => sockets.push(socket.on('error', () => undefined)));
  await once(server.listen(port, host), 'listening');
  const close = async () => {
    for (const socket of sockets) socket.destroy();
    await new Promise((resolve) => server.close(resolve));
  };
  afterTest(close);
  const bound = (server.address() as AddressInfo).port;
  const allClosed = () => until(() => sockets.length > 0 && sockets.every((socket) => socket.destroyed));
  return { port: bound, url: `http://${host}:${bound}`, sockets, allClosed, close };
}

/** An HTTP receiver that keeps each request, and by default answers 200. */
export async function httpReceiver(
  respond: (response: ServerResponse, request: IncomingMessage) => unknown = (response) => response.end(),
  address?: { host?: string; port?: number },
) {
  const requests: (IncomingMessage & { body: Buffer })[] = [];
  const server = createHttpServer({ keepAliveTimeout: 60_000 }, (request, response) => {
    void buffer(request).then((body) => {
      requests.push(Object.assign(request, { body }));
      respond(response, request);
    });
  });
  return { ...(await listen(server, address)), requests };
}

/** An HTTPS receiver that notes who each request came from, and hangs up after one to `/close`. */
export async function tlsReceiver(options: ServerOptions) {
  const seen: { host?: string; servername: unknown; client: unknown; resumed: boolean }[] = [];
  const server = createHttpsServer({ keepAliveTimeout: 60_000, ...options }, (request, response) => {
    const socket = request.socket as TLSSocket;
    seen.push({
      host: request.headers.host,
      servername: socket.servername,
      client: socket.getPeerX509Certificate()?.subject,
      resumed: socket.isSessionReused(),
    });
    if (request.url === '/close') response.setHeader('connection', 'close');
    request.resume().on('end', () => response.end());
  });
  const listener = await listen(server);
  return { ...listener, url: `https://127.0.0.1:${listener.port}`, server, seen };
}

/** A receiver that writes its own bytes. `turn` counts the requests on that socket, from 1. */
export function rawReceiver(respond: (socket: Socket, turn: number) => unknown) {
  return listen(
    createTcpServer((socket) => {
      let turn = 0;
      socket.on('data', (chunk) => chunk.includes('POST /') && respond(socket, ++turn));
    }),
  );
}
