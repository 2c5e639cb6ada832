import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { pipeline } from 'node:stream';
import type { TlsOptions } from 'node:tls';

export interface Answer {
  status: number;
  /** Infinity never answers. */
  afterMs?: number;
  /** Is sent in pieces, in place of waiting. */
  body?: Iterable<Buffer> | AsyncIterable<string>;
}

/** One loopback server that plays every endpoint. A subclass records each request and chooses its answer. */
export abstract class Receiver {
  url = '';
  /** The number of requests that are waiting for their answer. */
  held = 0;
  private readonly server: Server;

  constructor(private readonly tls?: TlsOptions) {
    const options = { keepAliveTimeout: 120_000, ...tls };
    this.server = tls ? createTlsServer(options) : createServer(options);
    this.server.on('request', (request, response) => {
      const chunks: Buffer[] = [];
      request.on('data', (chunk: Buffer) => chunks.push(chunk));
      request.on('end', () => this.respond(response, this.answer(request, Buffer.concat(chunks))));
    });
  }

  async listen(): Promise<void> {
    await once(this.server.listen({ host: '127.0.0.1', port: 0, backlog: 8192 }), 'listening');
    this.url = `${this.tls ? 'https' : 'http'}://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  close(): void {
    this.server.close().closeAllConnections();
  }

  protected abstract answer(request: IncomingMessage, body: Buffer): Answer;

  private respond(response: ServerResponse, { status, afterMs, body }: Answer): void {
    response.statusCode = status;
    // The sender may hang up on a long answer, which is no error.
    if (body) return void pipeline(body, response, () => undefined);
    if (!afterMs) return void response.end();
    this.held++;
    response.on('close', () => this.held--);
    if (afterMs < Infinity) setTimeout(() => response.end(), afterMs);
  }
}
