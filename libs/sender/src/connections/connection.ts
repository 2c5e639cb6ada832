import type { Socket } from 'node:net';
import { Client, type buildConnector, type Dispatcher } from 'undici';
import type { Dialer } from './dialer.js';
import type { Stage } from '../failure.js';
import type { Origin } from '../target.js';
import { wasAskedForCertificate } from '../tls/tls-negotiator.js';
import { relaxParser } from './undici-parser.js';

const CLIENT_OPTIONS: Client.Options = {
  // The attempt's deadline is the only limit on a request.
  headersTimeout: 0,
  bodyTimeout: 0,
  // How long a socket may idle: without a Keep-Alive hint, at most, and how much sooner than the hint.
  keepAliveTimeout: 15_000,
  keepAliveMaxTimeout: 60_000,
  keepAliveTimeoutThreshold: 1000,
};

/** What the sender keeps for one tenant. */
export interface TenantUse {
  readonly tenant: string;
  idleConnections: number;
  /** Answers that are being read, and have unusually long headers. */
  longHeads: number;
}

/** Receives the raw bytes and parser errors, which undici does not pass to a request's handler. */
export interface ResponseListener {
  /** Called with each chunk from the socket, just before undici parses it. */
  onBytes(chunk: Buffer): void;
  /** Returns whether the listener will read the answer itself, and then discard the connection. */
  onParserRefusal(): boolean;
}

/** An undici client with one socket, which carries one request at a time. */
export class Connection {
  readonly openedAt = performance.now();
  stage: Stage = 'connecting';
  /** Whether the present socket has carried a request before. */
  isReused = false;
  /** Whether the receiver asked for a client certificate when the present socket was opened. */
  wasAskedForCertificate = false;
  /** The request in flight, if there is one. */
  listener: ResponseListener | undefined;

  private readonly client: Client;
  private readonly dialing = new AbortController();
  private socket: Socket | undefined;

  constructor(
    readonly origin: Origin,
    /** The tenant whose request it carries, or carried last. */
    public user: TenantUse,
    private readonly dialer: Dialer,
    onDisconnect: () => void,
  ) {
    this.client = new Client(origin.url, {
      ...CLIENT_OPTIONS,
      connect: (_options, callback) => this.connect(callback),
    }).on('disconnect', onDisconnect);
  }

  dispatch(request: Dispatcher.DispatchOptions, handler: Dispatcher.DispatchHandler): void {
    this.client.dispatch(request, handler);
  }

  /** Whether part of the request has yet to be handed to the kernel. */
  get isWriting(): boolean {
    return this.socket !== undefined && this.socket.writableLength > 0;
  }

  whenWritten(callback: (written: boolean) => void): void {
    this.socket?.write('', (error) => callback(!error));
  }

  get isOpen(): boolean {
    return this.socket?.destroyed === false;
  }

  /** Closes the socket, or stops opening it. A request in flight fails with `reason`. */
  destroy(reason: Error | null = null): Promise<void> {
    if (!this.socket) this.dialing.abort();
    return this.client.destroy(reason);
  }

  /** undici calls this again if it finds the socket closed before it has written a request. */
  private connect(callback: buildConnector.Callback): void {
    this.socket = undefined;
    this.isReused = false;
    this.wasAskedForCertificate = false;
    this.dialer
      .dial(this.origin, this.user.tenant, this.dialing.signal, (stage) => (this.stage = stage))
      .then(
        (socket) => {
          this.socket = socket;
          this.wasAskedForCertificate = wasAskedForCertificate(socket);
          this.stage = 'waiting for an answer';
          callback(null, socket);
          relaxParser(socket, () => this.listener?.onParserRefusal() ?? false);
          // Added after undici's 'readable' listener, this sees each chunk that undici reads and starts no flow.
          socket.on('data', (chunk: Buffer) => this.listener?.onBytes(chunk));
        },
        (error: unknown) => callback(error as Error, null),
      );
  }
}
