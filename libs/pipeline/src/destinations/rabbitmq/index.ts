import { isUtf8 } from 'node:buffer';
import { once } from 'node:events';
import type { FailedSend, RabbitMqFields, SendResult } from '#core';
import type { SendFailure } from '#sender';
import { patienceWithin, resultOfError, silence, socketFailure, splitResult } from '../brokers/results.js';
import { SharedConnection } from '../brokers/shared-connection.js';
import {
  failed,
  type ClientContext,
  type Connect,
  type ServiceClient,
  type ServiceMessage,
} from '../services/service-client.js';
import { AmqpConnection } from './amqp-connection.js';
import type { Publication } from './confirmed-channel.js';
import { isAboutOneMessage } from './errors.js';

/** All of a message's properties must fit in one frame, and a broker may allow only 4 KiB for that. */
const MOST_KEY_BYTES = 2048;
/** RabbitMQ's own limit is 16 MiB or more, and is seldom set below this. */
const PRESUMED_TO_FIT_BYTES = 64 * 1024;

const KEY_TOO_LARGE = failed({
  code: 'service.too_large',
  message: `The event's key is too large for a RabbitMQ header, which takes ${MOST_KEY_BYTES} bytes.`,
});

type Results = Map<Publication, SendResult>;

export const connect: Connect<RabbitMqFields> = (fields, context) => new RabbitMqPublisher(fields, context);

class RabbitMqPublisher implements ServiceClient {
  private readonly connection: SharedConnection<AmqpConnection>;
  private largestConfirmed = PRESUMED_TO_FIT_BYTES;

  constructor(
    private readonly fields: RabbitMqFields,
    private readonly context: ClientContext,
  ) {
    this.connection = new SharedConnection(() => AmqpConnection.open(fields, context));
  }

  async publish(messages: ServiceMessage[], signal: AbortSignal): Promise<SendResult[]> {
    const publications = messages.map((message) => this.publicationOf(message));
    const sendable = publications.filter((publication) => publication !== undefined);
    const results: Results = new Map();
    const forTheRest = await this.sendInTime(sendable, results, signal).catch(resultOfError);
    return publications.map((one) => (one ? (results.get(one) ?? forTheRest) : KEY_TOO_LARGE));
  }

  close(): Promise<void> {
    this.connection.close();
    return Promise.resolve();
  }

  private publicationOf({ id, type, key, body, attributes }: ServiceMessage): Publication | undefined {
    if (key && key.length > MOST_KEY_BYTES) return undefined;
    const { exchange = '', routing_key: routingKey = type } = this.fields;
    const headers = key ? { ...attributes, 'webhook-key': isUtf8(key) ? key.toString() : key } : attributes;
    const options = { messageId: id, type, headers, persistent: true, mandatory: true };
    return { exchange, routingKey, body, options };
  }

  /** Gives the result of whatever it has not put in `results`. It ends early, so that what was confirmed counts. */
  private async sendInTime(
    publications: Publication[],
    results: Results,
    signal: AbortSignal,
  ): Promise<FailedSend> {
    const timeoutMs = patienceWithin(this.context.timeoutMs);
    const deadline = Date.now() + timeoutMs;
    const connection = await this.connection.get();
    if (connection.blockage) return failed(connection.blockage);
    const cutShort = socketFailure(null);
    if (signal.aborted) return failed(cutShort);

    const givenUp = new AbortController();
    const giveUp = (failure: SendFailure): void => givenUp.abort(connection.giveUp(failure));
    const onAbort = (): void => giveUp(cutShort);
    const timer = setTimeout(() => giveUp(silence('RabbitMQ', timeoutMs)), deadline - Date.now());
    signal.addEventListener('abort', onAbort);
    try {
      const sent = this.send(connection, publications, results, givenUp.signal);
      await connection.during(Promise.race([sent, once(givenUp.signal, 'abort')]));
      return failed(givenUp.signal.aborted ? (givenUp.signal.reason as SendFailure) : cutShort);
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', onAbort);
    }
  }

  private async send(
    connection: AmqpConnection,
    publications: Publication[],
    results: Results,
    signal: AbortSignal,
  ): Promise<void> {
    const onResult = (publication: Publication, result: SendResult): void => {
      results.set(publication, result);
      if (!result.failure) this.largestConfirmed = Math.max(this.largestConfirmed, publication.body.length);
    };
    for (const unsent = [...publications]; unsent.length > 0 && !signal.aborted;) {
      const run = unsent.splice(0, this.lengthOfRun(unsent));
      const rejection = await connection.withChannel(async (channel) => {
        if (!signal.aborted) await channel.publish(run, onResult);
      });
      if (!rejection) continue;
      const unconfirmed = run.filter((publication) => !results.has(publication));
      const isShared = unconfirmed.length > 1 && isAboutOneMessage(rejection);
      const result = isShared ? splitResult(unconfirmed.length, rejection.message) : failed(rejection);
      for (const publication of unconfirmed) results.set(publication, result);
    }
  }

  /**
   * A message that is too large closes the channel, and the confirms of those before it are lost. So one that is
   * larger than any before goes alone.
   */
  private lengthOfRun(unsent: Publication[]): number {
    const doubtful = unsent.findIndex(({ body }) => body.length > this.largestConfirmed);
    return doubtful < 0 ? unsent.length : Math.max(doubtful, 1);
  }
}
