import type { Refusal } from './errors.js';
import type { AnyEvents, EncodedEvent } from './event.js';
import type { PartLimits } from './parts.js';
import { type Failure, Publisher, type PublisherOptions } from './publisher.js';

/** The part of a kafkajs producer that is used. Its owner connects and disconnects it. */
export interface KafkaProducer {
  send(record: { topic: string; messages: { key: string | null; value: string }[] }): Promise<unknown>;
  isIdempotent?(): boolean;
}

export interface KafkaPublisherOptions extends PublisherOptions {
  /** Make it with `retry: { retries: 0 }`: kafkajs's own retry can skip a partition whose leader has moved. */
  producer: KafkaProducer;
  /** A topic that Hookline reads. */
  topic: string;
}

interface KafkaError {
  type?: string;
  retriable?: boolean;
  cause?: unknown;
}

/** Publishes to a Kafka topic. An event's key is its record's, so a key's events share a partition. */
export class KafkaPublisher<Events = AnyEvents> extends Publisher<Events> {
  // kafkajs does not split a send, a broker takes about 1 MB, and grouping is quadratic in the records.
  protected readonly limits: PartLimits = { events: 500, bytes: 900_000 };
  private readonly producer: KafkaProducer;
  private readonly topic: string;

  constructor({ producer, topic, ...options }: KafkaPublisherOptions) {
    super(options);
    if (producer.isIdempotent?.()) {
      throw new Error(
        "Use a producer without `idempotent`: after a failed send, kafkajs's can acknowledge a record and drop it. " +
          'Hookline drops repeats by their id.',
      );
    }
    this.producer = producer;
    this.topic = topic;
  }

  protected async request(part: EncodedEvent[]): Promise<Refusal[]> {
    // An event with no key gets a record with none, or Hookline would order it by the record's.
    const messages = part.map(({ key, json }) => ({ key: key ?? null, value: json }));
    await this.producer.send({ topic: this.topic, messages });
    return [];
  }

  protected kindOf(error: unknown): Failure {
    const { type, retriable, cause } = (error ?? {}) as KafkaError;
    // kafkajs wraps the error that it gives up on, and calls the wrapper final.
    if (cause) return this.kindOf(cause);
    if (type === 'MESSAGE_TOO_LARGE' || type === 'RECORD_LIST_TOO_LARGE') return 'too-large';
    return retriable === false ? 'lasting' : 'passing';
  }
}
