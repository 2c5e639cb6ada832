import { createServer, type Socket } from 'node:net';
import { listen } from '../../sender/test/fixtures.js';
import { Frames } from '../src/destinations/brokers/frames.js';
import { int16, int32 } from '../src/destinations/kafka/wire.js';

const shortString = (text: string) => Buffer.concat([Buffer.from([text.length]), Buffer.from(text)]);

export function frame(type: number, channel: number, ...parts: Buffer[]): Buffer {
  const payload = Buffer.concat(parts);
  return Buffer.concat([
    Buffer.from([type]),
    int16(channel),
    int32(payload.length),
    payload,
    Buffer.from([0xce]),
  ]);
}

export function method(channel: number, [group, id]: [number, number], ...fields: Buffer[]): Buffer {
  return frame(1, channel, int16(group), int16(id), ...fields);
}

export const ack = (channel: number, tag: number) =>
  method(channel, [60, 80], int32(0), int32(tag), Buffer.alloc(1));
export const BLOCKED = method(0, [10, 60], shortString('low on memory'));
export const UNBLOCKED = method(0, [10, 61]);
export const OPENED = method(0, [10, 41], shortString(''));

export function closeChannel(channel: number, code: number, text: string): Buffer {
  return method(channel, [20, 40], int16(code), shortString(text), int32(0));
}

/** The start of a returned message with a body of this size. */
export function returned(channel: number, bytes: number): Buffer {
  return Buffer.concat([
    method(channel, [60, 50], int16(312), ...['NO_ROUTE', '', ''].map(shortString)),
    frame(2, channel, int16(60), int16(0), int32(0), int32(bytes), int16(0)),
  ]);
}

/** What to send, if anything. `tag` counts the channel's messages. */
type Reply = (channel: number, tag: number, socket: Socket) => Buffer | undefined;

export interface MockRabbitMq {
  onGreeting?: Reply;
  onOpen?: Reply;
  onPublish?: Reply;
}

/** A broker that lets anyone in, and then says whatever a test wants. `replies` may be changed while it runs. */
export async function mockRabbitMq(replies: MockRabbitMq = {}) {
  const seen = { published: 0 };
  const mechanisms = [int32(5), Buffer.from('PLAIN'), int32(5), Buffer.from('en_US')];
  const start: Reply = () => method(0, [10, 10], Buffer.from([0, 9]), int32(0), ...mechanisms);
  const byMethod: Partial<Record<string, Reply>> = {
    '10.11': () => method(0, [10, 30], int16(0), int32(131_072), int16(60)),
    '10.40': (...call) => (replies.onOpen ?? (() => OPENED))(...call),
    '10.50': () => method(0, [10, 51]),
    '20.10': (channel) => method(channel, [20, 11], int32(0)),
    '85.10': (channel) => method(channel, [85, 11]),
    '60.40': (...call) => (replies.onPublish ?? ack)(...call),
  };
  const server = createServer((socket) => {
    const frames = new Frames(7, (head) => 8 + head.readInt32BE(3));
    const tags = new Map<number, number>();
    const send = (bytes?: Buffer) => bytes && socket.write(bytes);
    socket.once('data', () => {
      send((replies.onGreeting ?? start)(0, 0, socket));
      socket.on('data', (chunk: Buffer) => {
        for (const received of frames.completedBy(chunk)) {
          if (received[0] !== 1) continue;
          const channel = received.readInt16BE(1);
          const name = `${received.readInt16BE(7)}.${received.readInt16BE(9)}`;
          if (name === '60.40') seen.published++;
          tags.set(channel, name === '60.40' ? tags.get(channel)! + 1 : 0);
          send(byMethod[name]?.(channel, tags.get(channel)!, socket));
        }
      });
    });
  });
  return { ...(await listen(server)), replies, seen };
}
