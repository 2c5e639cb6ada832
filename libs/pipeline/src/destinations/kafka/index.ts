// kafkajs is not used here. It trusts the lengths that a broker sends, fails a whole send for one partition, and has
// no way to check a connection before it writes there.
import { randomInt } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { writeBatch, type WrittenRecord } from '#bus';
import { DELIVERED, SECOND, groupBy, type FailedSend, type KafkaFields, type SendResult } from '#core';
import { patienceWithin, protocolFailure, resultOfError, splitResult } from '../brokers/results.js';
import {
  failed,
  type ClientContext,
  type Connect,
  type ServiceClient,
  type ServiceMessage,
} from '../services/service-client.js';
import { NO_LEADER, kafkaFailure } from './errors.js';
import { partitionOf } from './partitioner.js';
import { produce } from './requests.js';
import { TopicLeaders, type Layout, type Leader } from './topic-leaders.js';

/** A broker enforces a quota by reading nothing for a while. A shorter while is simply waited out. */
const LONGEST_WAITED_THROTTLE_MS = SECOND;
/** A batch is bounded by its bodies alone, and a broker just hangs up on a request that is too large. */
const MOST_KEY_BYTES_AT_ONCE = 1024 * 1024;

/** The messages of one call that go to one partition. Kafka takes all of them or none. */
type Share = [partition: number, messages: ServiceMessage[]];

export const connect: Connect<KafkaFields> = (fields, context) => new KafkaProducer(fields, context);

class KafkaProducer implements ServiceClient {
  private readonly leaders: TopicLeaders;
  private throttledUntil = 0;

  constructor(
    private readonly fields: KafkaFields,
    private readonly context: ClientContext,
  ) {
    this.leaders = new TopicLeaders(fields, context, (ms) => this.onThrottle(ms));
  }

  async publish(messages: ServiceMessage[], signal: AbortSignal): Promise<SendResult[]> {
    const keyBytes = messages.reduce((sum, { key }) => sum + (key?.length ?? 0), 0);
    const layout =
      keyBytes > MOST_KEY_BYTES_AT_ONCE && messages.length > 1
        ? splitResult(messages.length, 'Its keys are too large to send at once.')
        : await this.layoutOrFailure();
    if (!Array.isArray(layout)) return messages.map(() => layout);

    const forKeyless = anyLedPartition(layout);
    const shares = groupBy(messages, ({ key }) => (key ? partitionOf(key, layout.length) : forKeyless));
    const results = new Map<ServiceMessage, SendResult>();
    // Each leader's request listens to it.
    setMaxListeners(0, signal);
    await Promise.all(
      [...groupBy(shares, ([partition]) => layout[partition])].map(async ([leader, led]) => {
        const outcomes = await this.sendTo(leader, led, signal).catch(resultOfError);
        for (const [partition, share] of led) {
          const result = outcomes instanceof Map ? resultOf(outcomes.get(partition), share) : outcomes;
          if (result.kind === 'retry') this.leaders.forget();
          for (const message of share) results.set(message, result);
        }
      }),
    );
    return messages.flatMap((message) => results.get(message) ?? []);
  }

  close(): Promise<void> {
    this.leaders.close();
    return Promise.resolve();
  }

  private async layoutOrFailure(): Promise<Layout | FailedSend> {
    const layout = this.throttled() ?? (await this.leaders.layout().catch(resultOfError));
    return this.throttled() ?? layout;
  }

  /** Gives each partition's error. @throws SendFailure */
  private async sendTo(
    leader: Leader | undefined,
    shares: Share[],
    signal: AbortSignal,
  ): Promise<Map<number, number>> {
    if (!leader) throw kafkaFailure(NO_LEADER);
    const connection = signal.aborted ? undefined : await leader.get();
    if (!connection || signal.aborted) return new Map();
    const now = Date.now();
    const batches = shares.map(([partition, messages]): [number, Buffer] => [
      partition,
      writeBatch(messages.map(recordOf), now),
    ]);
    // The broker gives up on its replicas first, so that it can say so.
    const replicasMs = patienceWithin(patienceWithin(this.context.timeoutMs));
    const { errors, throttleMs } = await connection.ask(
      produce(this.fields.topic, batches, replicasMs),
      signal,
    );
    this.onThrottle(throttleMs);
    return errors;
  }

  private onThrottle(ms: number): void {
    const waitedMs = Math.min(LONGEST_WAITED_THROTTLE_MS, this.context.timeoutMs / 4);
    if (ms > waitedMs) this.throttledUntil = Date.now() + ms;
  }

  private throttled(): FailedSend | undefined {
    const waitMs = this.throttledUntil - Date.now();
    if (waitMs <= 0) return undefined;
    const message = `Kafka asks for a pause of ${waitMs} ms, since a quota is exceeded.`;
    return { ...failed({ code: 'service.throttled', message }), waitMs };
  }
}

function anyLedPartition(layout: Layout): number {
  const start = randomInt(layout.length);
  const next = layout.findIndex((leader, partition) => leader && partition >= start);
  return next >= 0 ? next : Math.max(layout.findIndex(Boolean), 0);
}

function recordOf({ key, body, attributes }: ServiceMessage): WrittenRecord {
  return { key: key ?? undefined, value: body, headers: Object.entries(attributes) };
}

function resultOf(error: number | undefined, share: ServiceMessage[]): SendResult {
  if (error === 0) return DELIVERED;
  const result = failed(
    error === undefined ? protocolFailure('Kafka', 'said nothing of a partition') : kafkaFailure(error),
  );
  const isShared = result.kind === 'refused' && share.length > 1;
  return isShared ? splitResult(share.length, result.failure.message) : result;
}
