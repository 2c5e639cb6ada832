import type { Socket } from 'node:net';
import { Duplex } from 'node:stream';
import { SendFailure } from '#sender';
import { Frames } from '../brokers/frames.js';
import { protocolFailure, socketFailure } from '../brokers/results.js';
import { failureOfClose } from './errors.js';

export const MOST_FRAME_BYTES = 128 * 1024;
/** A broker sends little but confirms and returned messages, so never much more than it was sent. */
const CREDIT = { first: 256 * 1024, perByteSent: 2, most: 16 * 1024 * 1024 };

// A frame is its type, its channel, its payload's size, the payload and an end mark.
const HEAD_BYTES = 7;
const SIZE_AT = 3;
const TYPES = { method: 1, header: 2, body: 3 };
const BODY_SIZE_AT = HEAD_BYTES + 4;
/** Class 10, method 50. */
const CONNECTION_CLOSE = 0x000a0032;

/** Stands between a broker and amqplib, which would keep a body of any size. If it fails, `errored` is a `SendFailure`. */
export class AmqpStream extends Duplex {
  private readonly frames = new Frames(HEAD_BYTES, lengthOfFrame);
  private credit = CREDIT.first;

  constructor(private readonly socket: Socket) {
    super();
    this.on('error', () => undefined);
    socket.on('data', (chunk: Buffer) => this.guarded(() => this.receive(chunk)));
    socket.once('close', () => this.destroy(socketFailure(socket.errored)));
    if (socket.destroyed) this.destroy(socketFailure(socket.errored));
  }

  /** amqplib handles frames in listeners, where one that it does not expect can make it throw. */
  override emit(event: string | symbol, ...values: unknown[]): boolean {
    this.guarded(() => super.emit(event, ...values));
    return true;
  }

  override _read(): void {
    // amqplib reads all that is pushed.
  }

  override _writev(writes: { chunk: Buffer }[], done: () => void): void {
    const bytes = Buffer.concat(writes.map(({ chunk }) => chunk));
    this.credit = Math.min(this.credit + CREDIT.perByteSent * bytes.length, CREDIT.most);
    this.socket.write(bytes, () => done());
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.socket.destroy();
    done(error);
  }

  private receive(chunk: Buffer): void {
    this.credit -= chunk.length;
    if (this.credit < 0) throw protocolFailure('RabbitMQ', 'sent far more than it was asked for');
    for (const frame of this.frames.completedBy(chunk)) {
      // Only a returned message has a body, and its id is all that is needed.
      if (frame[0] === TYPES.body) continue;
      if (frame[0] === TYPES.header) frame.writeBigUInt64BE(0n, BODY_SIZE_AT);
      // amqplib drops the reason if this comes while the connection opens.
      if (frame[0] === TYPES.method && frame.readUInt32BE(HEAD_BYTES) === CONNECTION_CLOSE) {
        throw reasonIn(frame);
      }
      this.push(frame);
    }
  }

  private guarded(work: () => unknown): void {
    try {
      work();
    } catch (error) {
      this.destroy(error instanceof SendFailure ? error : brokenProtocol());
    }
  }
}

export function brokenProtocol(): SendFailure {
  return protocolFailure('RabbitMQ', 'did not keep to AMQP 0-9-1 with PLAIN credentials');
}

function lengthOfFrame(head: Buffer): number {
  const size = head.readUInt32BE(SIZE_AT);
  if (size > MOST_FRAME_BYTES) {
    throw protocolFailure('RabbitMQ', `began a frame of more than ${MOST_FRAME_BYTES} bytes`);
  }
  return HEAD_BYTES + size + 1;
}

function reasonIn(close: Buffer): SendFailure {
  const fields = close.subarray(HEAD_BYTES + 4);
  return failureOfClose(
    'connection',
    fields.readUInt16BE(),
    fields.toString('utf8', 3, 3 + fields.readUInt8(2)),
  );
}
