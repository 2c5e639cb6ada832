// amqplib's `connect` opens a socket of its own, which would pass no address guard. So this gives our socket to the
// two classes that `connect` uses. They are not exported, which is why amqplib's version is pinned.
import type { EventEmitter } from 'node:events';
import { createRequire } from 'node:module';
import type { Duplex } from 'node:stream';
import { credentials, type ChannelModel } from 'amqplib';
import { MOST_FRAME_BYTES } from './amqp-stream.js';

const HEARTBEAT_SECONDS = 30;

interface RawConnection extends EventEmitter {
  open(fields: object, done: (error: Error | null) => void): void;
}

const require = createRequire(createRequire(import.meta.url).resolve('amqplib'));
const { Connection } = require('./lib/connection.js') as {
  Connection: new (stream: Duplex) => RawConnection;
};
const { ChannelModel: Model } = require('./lib/channel_model.js') as {
  ChannelModel: new (connection: RawConnection) => ChannelModel;
};

/** Listen to `model` at once, since an error can come with the end of the handshake. */
export function openAmqp(
  stream: Duplex,
  { vhost, username, password }: { vhost: string; username: string; password: string },
): { model: ChannelModel; opened: Promise<void> } {
  const connection = new Connection(stream);
  const plain = credentials.plain(username, password);
  const fields = {
    clientProperties: {
      product: 'Hookline',
      // Without the last, wrong credentials get only a closed socket.
      capabilities: {
        publisher_confirms: true,
        'basic.nack': true,
        'connection.blocked': true,
        authentication_failure_close: true,
      },
    },
    mechanism: plain.mechanism,
    response: plain.response(),
    locale: 'en_US',
    channelMax: 0,
    frameMax: MOST_FRAME_BYTES,
    heartbeat: HEARTBEAT_SECONDS,
    virtualHost: vhost,
    capabilities: '',
    insist: 0,
  };
  const opened = new Promise<void>((resolve, reject) =>
    connection.open(fields, (error) => (error ? reject(error) : resolve())),
  );
  return { model: new Model(connection), opened };
}
