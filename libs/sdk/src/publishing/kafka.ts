import type { Refusal } from './errors.js';
import type { AnyEvents, EncodedEvent } from './event.js';
import type { PartLimits } from './parts.js';
import { type Failure, Publisher, type PublisherOptions } from './publisher.js';

type CreatePartitioner = () => (message: never) => number;

interface KafkaProducer {
  connect(): Promise<void>;
  send(record: { topic: string; messages: { key: string | null; value: string }[] }): Promise<unknown>;
  disconnect(): Promise<void>;
}

/** The part of a kafkajs `Kafka` that is used. */
export interface KafkaClient {
  producer(config?: { retry?: { retries?: number }; createPartitioner?: CreatePartitioner }): KafkaProducer;
}

export interface KafkaPublisherOptions extends PublisherOptions {
  kafka: KafkaClient;
  /** kafkajs's default unless set. */
  createPartitioner?: CreatePartitioner;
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
  private connecting: Promise<void> | undefined;

  constructor({ kafka, createPartitioner, topic, ...options }: KafkaPublisherOptions) {
    super(options);
    // kafkajs's own retry can skip a partition whose leader has moved, and its idempotent producer can acknowledge
    // a record and drop it. So the producer is made here, and the whole request is tried again.
    this.producer = kafka.producer({ retry: { retries: 0 }, createPartitioner });
    this.topic = topic;
  }

  override async close(): Promise<void> {
    await this.connecting?.catch(() => undefined);
    this.connecting = undefined;
    await this.producer.disconnect();
  }

  protected async request(part: EncodedEvent[]): Promise<Refusal[]> {
    // An event with no key gets a record with none, or Hookline would order it by the record's.
    const messages = part.map(({ key, json }) => ({ key: key ?? null, value: json }));
    await (this.connecting ??= this.producer.connect().catch((error: unknown) => {
      this.connecting = undefined;
      throw error;
    }));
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
