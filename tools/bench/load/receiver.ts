import { once } from 'node:events';
import { createServer, type Server, type ServerResponse } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import type { Identity } from '../job.js';
import { isHung, type Plan } from '../scenarios.js';
import { sequenceIn } from './events.js';
import type { Ledger } from './ledger.js';

/** One loopback server that plays every endpoint. It checks no signatures; the tests do. */
export class Receiver {
  /** While it is set, every request is answered 503. */
  isDown = false;
  /** When each request that it failed came. */
  readonly failedAt: number[] = [];
  /** The requests that it is keeping waiting. */
  held = 0;

  private readonly server: Server;

  constructor(
    private readonly plan: Plan,
    private readonly ledger: Ledger,
    private readonly identity?: Identity,
  ) {
    const options = { keepAliveTimeout: 60_000 };
    this.server = identity ? createTlsServer({ ...options, ...identity }) : createServer(options);
    this.server.on('request', (request, response) => {
      const chunks: Buffer[] = [];
      request.on('data', (chunk: Buffer) => chunks.push(chunk));
      request.on('end', () => {
        const [, , copy] = (request.url ?? '').split('/');
        this.answer(sequenceIn(Buffer.concat(chunks)), Number(copy), response);
      });
    });
  }

  async listen(): Promise<void> {
    await once(this.server.listen({ host: '127.0.0.1', port: 0, backlog: 8192 }), 'listening');
  }

  /** The URL of one of a tenant's `fanout` endpoints. */
  urlOf(tenant: number, copy: number): string {
    const { port } = this.server.address() as AddressInfo;
    return `${this.identity ? 'https' : 'http'}://127.0.0.1:${port}/${tenant}/${copy}`;
  }

  private answer(sequence: number, copy: number, response: ServerResponse): void {
    if (this.isDown) {
      this.failedAt.push(performance.now());
      response.writeHead(503).end();
    } else if (isHung(sequence, this.plan)) {
      this.hold(response);
    } else if (Math.random() * 100 < this.plan.failPercent) {
      this.failedAt.push(performance.now());
      response.writeHead(500).end();
    } else {
      this.ledger.noteReceived(sequence, copy);
      if (this.plan.answerMs > 0) this.hold(response, this.plan.answerMs);
      else response.end();
    }
  }

  private hold(response: ServerResponse, forMs?: number): void {
    this.held++;
    response.on('close', () => this.held--);
    if (forMs !== undefined) setTimeout(() => response.end(), forMs);
  }
}
