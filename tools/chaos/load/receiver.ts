import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Dice } from '../dice.js';
import { flawIn } from '../ledger/inspect.js';
import type { Ledger } from '../ledger/ledger.js';
import type { Endpoint } from './endpoints.js';

const SLOW_ANSWER_MS = { least: 20, spread: 130 };
const FLAKY_FAILS_ONE_IN = 20;

/** One loopback server that plays every endpoint, and writes each request in the ledger. */
export class Receiver {
  readonly endpoints: Endpoint[] = [];
  inFlight = 0;
  private readonly server = createServer({ keepAliveTimeout: 120_000 }, (request, response) => {
    this.inFlight++;
    response.on('close', () => this.inFlight--);
    const chunks: Buffer[] = [];
    request.on('data', (chunk: Buffer) => chunks.push(chunk));
    request.on('end', () => this.answer(request, Buffer.concat(chunks), response));
  });

  constructor(
    private readonly ledger: Ledger,
    private readonly dice: Dice,
  ) {}

  async listen(): Promise<string> {
    await once(this.server.listen({ host: '127.0.0.1', port: 0, backlog: 4096 }), 'listening');
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  close(): void {
    this.server.close();
    this.server.closeAllConnections();
  }

  private answer({ url = '', headers }: IncomingMessage, body: Buffer, response: ServerResponse): void {
    const id = String(headers['webhook-id']);
    const endpoint = this.endpoints.find(({ name }) => url === `/${name}`);
    const entry = this.ledger.find(id);
    const delivery = entry?.deliveries.find((owed) => owed.endpoint.name === endpoint?.name);
    if (!endpoint || !entry || !delivery) {
      this.ledger.flaws.push(`${id} at ${url}: it was not published for that endpoint`);
      response.end();
      return;
    }
    const flaw = flawIn({ headers, body }, entry, endpoint.secret);
    if (flaw) this.ledger.flaws.push(`${id} at ${endpoint.name}: ${flaw}`);

    const attempt = `${id}/${endpoint.name}/${delivery.arrivals}`;
    const fails = endpoint.manner === 'flaky' && this.dice.below(attempt, FLAKY_FAILS_ONE_IN) === 0;
    this.ledger.noteArrival(entry, delivery, !fails);
    response.statusCode = fails ? 500 : 200;
    if (endpoint.manner !== 'slow') response.end();
    else {
      setTimeout(
        () => response.end(),
        SLOW_ANSWER_MS.least + this.dice.below(attempt, SLOW_ANSWER_MS.spread),
      );
    }
  }
}
