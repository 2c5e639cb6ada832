import type { ConfirmChannel, Message, Options } from 'amqplib';
import { DELIVERED, type SendResult } from '#core';
import type { SendFailure } from '#sender';
import { failed } from '../services/service-client.js';
import { brokenProtocol } from './amqp-stream.js';
import { failureOfClose } from './errors.js';

export interface Publication {
  exchange: string;
  routingKey: string;
  body: Buffer;
  options: Options.Publish & { messageId: string };
}

const NACKED = failed({
  code: 'service.throttled',
  message: 'RabbitMQ did not take the message (nack), as when a queue is full.',
});

/** A channel with publisher confirms. One call has it at a time, so a message that closes it harms no other call. */
export class ConfirmedChannel {
  /** Why the broker closed it. */
  rejection: SendFailure | undefined;
  isOpen = true;
  private sent = 0;
  /** For each id that is being sent, whether the broker has returned it. A return comes before the confirm. */
  private readonly returned = new Map<unknown, boolean>();

  constructor(private readonly channel: ConfirmChannel) {
    // amqplib makes room for any tag, and then walks all of that room.
    const checkTag = ({ deliveryTag }: { deliveryTag: number }): void => {
      if (deliveryTag > this.sent) throw brokenProtocol();
    };
    channel.prependListener('ack', checkTag).prependListener('nack', checkTag);
    channel.prependListener('close', () => (this.isOpen = false));
    channel.on('error', ({ code = 0, message }: Error & { code?: number }) => {
      this.rejection = failureOfClose('channel', code, /with message "(.*)"$/s.exec(message)?.[1] ?? message);
    });
    channel.on('return', ({ properties: { messageId } }: Message) => {
      if (this.returned.has(messageId)) this.returned.set(messageId, true);
    });
  }

  /** Tells `onResult` of each message that the broker responds to. It resolves after the last, or as the channel closes. */
  async publish(
    publications: Publication[],
    onResult: (publication: Publication, result: SendResult) => void,
  ): Promise<void> {
    this.returned.clear();
    const publishOne = (publication: Publication): Promise<void> =>
      new Promise((resolve) => {
        const { exchange, routingKey, body, options } = publication;
        this.returned.set(options.messageId, false);
        this.sent++;
        this.channel.publish(exchange, routingKey, body, options, (error: unknown) => {
          if (this.isOpen) onResult(publication, error ? NACKED : this.resultOfAck(publication));
          resolve();
        });
      });
    await Promise.all(publications.map(publishOne));
  }

  private resultOfAck({ routingKey, options }: Publication): SendResult {
    if (!this.returned.get(options.messageId)) return DELIVERED;
    const message = `RabbitMQ has no queue for the routing key ${routingKey}, so it returned the message.`;
    return failed({ code: 'service.not_found', message });
  }
}
