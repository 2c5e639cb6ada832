import { once } from 'node:events';
import http, { type IncomingMessage, type OutgoingHttpHeaders, type ServerResponse } from 'node:http';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import { expect } from '@jest/globals';
import { onCleanup } from './cleanup.js';
import { eventually } from './eventually.js';

export interface ReceivedRequest {
  /** The `webhook-id` header. */
  id: string;
  path: string;
  headers: Record<string, string>;
  body: Buffer;
  receivedAt: number;
  /** The ids of the other requests that were unanswered when it came. */
  alongside: string[];
}

/** A status, or a function that writes the response, or doesn't. */
export type Answer = number | ((response: ServerResponse, request: ReceivedRequest) => unknown);

interface ReceiverOptions {
  host?: string;
  port?: number;
  tls?: https.ServerOptions;
}

/** A customer's server, on loopback. */
export class Receiver {
  readonly requests: ReceivedRequest[] = [];
  readonly server: http.Server | https.Server;
  connections = 0;
  port: number;
  private readonly host: string;
  private readonly open = new Map<ServerResponse, string>();

  constructor(
    public answer: Answer,
    private readonly options: ReceiverOptions,
  ) {
    this.host = options.host ?? '127.0.0.1';
    this.port = options.port ?? 0;
    const handle = this.handle.bind(this);
    this.server = options.tls ? https.createServer(options.tls, handle) : http.createServer(handle);
    // Idle sockets stay open, and no Keep-Alive hint is sent.
    this.server.keepAliveTimeout = 0;
    this.server.on('connection', () => this.connections++);
  }

  get url(): string {
    return this.urlAt(this.host.includes(':') ? `[${this.host}]` : this.host);
  }

  get ids(): string[] {
    return this.requests.map((request) => request.id);
  }

  /** The ids that came more than once. */
  get repeats(): string[] {
    const seen = new Set<string>();
    return this.ids.filter((id) => seen.size === seen.add(id).size);
  }

  /** The most requests that were ever unanswered at once. */
  get mostAtOnce(): number {
    return this.requests.reduce((most, { alongside }) => Math.max(most, alongside.length + 1), 0);
  }

  urlAt(hostname: string): string {
    return `${this.options.tls ? 'https' : 'http'}://${hostname}:${this.port}/hook`;
  }

  /** Waits for at least `count` requests. */
  async received(count: number): Promise<ReceivedRequest[]> {
    await eventually(() => expect(this.requests.length).toBeGreaterThanOrEqual(count));
    return this.requests;
  }

  /** After `close`, listens on the same port again. */
  async listen(): Promise<void> {
    await once(this.server.listen(this.port, this.host), 'listening');
    this.port = (this.server.address() as AddressInfo).port;
  }

  async close(): Promise<void> {
    const closed = new Promise((resolve) => this.server.close(resolve));
    this.server.closeAllConnections();
    await closed;
  }

  private handle(incoming: IncomingMessage, response: ServerResponse): void {
    const chunks: Buffer[] = [];
    incoming.on('data', (chunk: Buffer) => chunks.push(chunk));
    incoming.on('end', () => {
      const headers = incoming.headers as Record<string, string>;
      const request = {
        id: headers['webhook-id'] ?? '',
        path: incoming.url ?? '',
        headers,
        body: Buffer.concat(chunks),
        receivedAt: Date.now(),
        alongside: [...this.open].filter(([other]) => !other.writableEnded).map(([, id]) => id),
      };
      this.open.set(response, request.id);
      response.on('close', () => this.open.delete(response));
      this.requests.push(request);
      give(this.answer, response, request);
    });
  }
}

export async function startReceiver(answer: Answer = 200, options: ReceiverOptions = {}): Promise<Receiver> {
  const receiver = new Receiver(answer, options);
  await receiver.listen();
  onCleanup(() => receiver.close());
  return receiver;
}

export function reply(status: number, headers: OutgoingHttpHeaders = {}, body = ''): Answer {
  return (response) => response.writeHead(status, headers).end(body);
}

/** Gives each event's attempts these answers in turn, and the last one from then on. */
export function inTurn(...answers: Answer[]): Answer {
  const attempts = new Map<string, number>();
  return (response, request) => {
    const earlier = attempts.get(request.id) ?? 0;
    attempts.set(request.id, earlier + 1);
    give(answers[Math.min(earlier, answers.length - 1)]!, response, request);
  };
}

export function after(delayMs: number, answer: Answer): Answer {
  return (response, request) => {
    const timer = setTimeout(() => give(answer, response, request), delayMs);
    response.on('close', () => clearTimeout(timer));
  };
}

/** Answers no request until it is opened. */
export class Gate {
  private waiting: (() => void)[] | undefined = [];

  constructor(private readonly onceOpen: Answer = 200) {}

  readonly answer: Answer = (response, request) => {
    const pass = () => give(this.onceOpen, response, request);
    if (this.waiting) this.waiting.push(pass);
    else pass();
  };

  open(): void {
    for (const pass of this.waiting ?? []) pass();
    this.waiting = undefined;
  }
}

/** Chooses an answer by the event's id. */
export function byId(choose: (id: string) => Answer): Answer {
  return (response, request) => give(choose(request.id), response, request);
}

export const never: Answer = () => undefined;

function give(answer: Answer, response: ServerResponse, request: ReceivedRequest): void {
  if (typeof answer === 'number') response.writeHead(answer).end();
  else answer(response, request);
}
