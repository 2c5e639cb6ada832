import type { Socket } from 'node:net';
import { SendFailure } from '#sender';
import { Frames } from '../brokers/frames.js';
import { protocolFailure, silence, socketFailure } from '../brokers/results.js';
import { LONGEST_CONNECTION_MS, type Connection } from '../brokers/shared-connection.js';
import { APIS, type KafkaRequest } from './requests.js';
import { Reader, TooMany, int16, int32, string } from './wire.js';

const CLIENT_ID = string('hookline');
const LENGTH_BYTES = 4;

interface Pending {
  id: number;
  mostBytes: number;
  resolve(response: Reader): void;
  reject(failure: SendFailure): void;
}

/** Requests to one broker, which responds in order. Anything unexpected ends the connection. */
export class BrokerConnection implements Connection {
  private readonly pending: Pending[] = [];
  private readonly frames = new Frames(LENGTH_BYTES, (head) => LENGTH_BYTES + this.lengthOf(head));
  private usableUntil = Date.now() + LONGEST_CONNECTION_MS;
  private lastId = 0;
  private state: 'open' | 'retired' | SendFailure = 'open';

  constructor(
    private readonly socket: Socket,
    private readonly timeoutMs: number,
  ) {
    socket.on('data', (chunk: Buffer) => this.receive(chunk));
    socket.once('close', () => this.fail(socketFailure(socket.errored)));
    if (socket.destroyed) this.fail(socketFailure(socket.errored));
  }

  get isUsable(): boolean {
    return this.state === 'open' && Date.now() < this.usableUntil;
  }

  useForAtMost(ms: number): void {
    this.usableUntil = Math.min(this.usableUntil, Date.now() + ms);
  }

  /**
   * A request that has been written can only be taken back by closing the socket, so that is what `signal` does.
   * @throws SendFailure
   */
  async ask<Response>(request: KafkaRequest<Response>, signal?: AbortSignal): Promise<Response> {
    const onAbort = (): unknown => this.fail(socketFailure(null));
    const deadline = setTimeout(() => this.fail(silence('Kafka', this.timeoutMs)), this.timeoutMs);
    signal?.addEventListener('abort', onAbort);
    try {
      return request.read(await this.send(request));
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      throw this.fail(
        error instanceof TooMany
          ? new SendFailure(
              'service.misconfigured',
              `Kafka's response has ${error.message}, which is the limit.`,
            )
          : protocolFailure('Kafka', 'sent a response that cannot be read'),
      );
    } finally {
      clearTimeout(deadline);
      signal?.removeEventListener('abort', onAbort);
    }
  }

  retire(): void {
    if (this.state === 'open') this.state = 'retired';
    if (this.pending.length === 0) this.socket.destroy();
  }

  /** Closes it, and gives the first reason that it was closed for. */
  fail(failure: SendFailure): SendFailure {
    if (this.state instanceof SendFailure) return this.state;
    this.state = failure;
    this.socket.destroy();
    for (const pending of this.pending.splice(0)) pending.reject(failure);
    return failure;
  }

  private send({ api, body, mostResponseBytes: mostBytes }: KafkaRequest<unknown>): Promise<Reader> {
    return new Promise((resolve, reject) => {
      if (this.state instanceof SendFailure) throw this.state;
      const id = ++this.lastId;
      const parts = [int16(APIS[api].key), int16(APIS[api].version), int32(id), CLIENT_ID, ...body];
      const length = parts.reduce((sum, part) => sum + part.length, 0);
      this.pending.push({ id, mostBytes, resolve, reject });
      this.socket.write(Buffer.concat([int32(length), ...parts]));
    });
  }

  private lengthOf(head: Buffer): number {
    const length = head.readUInt32BE();
    const mostBytes = this.pending[0]?.mostBytes;
    if (mostBytes === undefined) throw protocolFailure('Kafka', 'sent what was not asked for');
    if (length > mostBytes) {
      throw protocolFailure('Kafka', `began a response of more than ${mostBytes} bytes`);
    }
    return length;
  }

  private receive(chunk: Buffer): void {
    try {
      for (const frame of this.frames.completedBy(chunk)) {
        const response = new Reader(frame.subarray(LENGTH_BYTES));
        if (response.int32() !== this.pending[0]?.id) throw new RangeError('It is out of order.');
        this.pending.shift()?.resolve(response);
      }
      if (this.state === 'retired') this.retire();
    } catch (error) {
      this.fail(
        error instanceof SendFailure ? error : protocolFailure('Kafka', 'responded to another request'),
      );
    }
  }
}
