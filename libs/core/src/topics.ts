import { DAY, durationText, millisecondsOf } from './duration.js';

/** kafkajs's cost for each fetch and send grows with the square of a client's topics. */
export const TOPICS_PER_BLOCK = 64;
const SHARED_PARTITIONS = 16;
export const RETRY_PARTITIONS = 8;

export interface TopicPartition {
  topic: string;
  partition: number;
}

export interface TopicLayout {
  partitions: number;
  configs: Record<string, string>;
}

/** What decides where an endpoint's tickets go. */
export interface Placement {
  seq: number;
  /** Null on the shared topic. */
  topicNumber: number | null;
  formerTopicNumber: number | null;
  movedAt: Date | null;
}

export function partitionName({ topic, partition }: TopicPartition): string {
  return `${topic}/${partition}`;
}

/** The names and layouts of the topics and consumer groups that Hookline owns. */
export class Topics {
  readonly shared: string;
  readonly deadLetter: string;
  readonly replay: string;
  readonly rejected: string;
  private readonly endpointPrefix: string;
  private readonly retryPrefix: string;

  constructor(private readonly prefix: string) {
    this.shared = `${prefix}.shared`;
    this.deadLetter = `${prefix}.dead-letter`;
    this.replay = `${prefix}.replay`;
    this.rejected = `${prefix}.rejected`;
    this.endpointPrefix = `${prefix}.endpoint.`;
    this.retryPrefix = `${prefix}.retry.`;
  }

  endpoint(topicNumber: number): string {
    return `${this.endpointPrefix}${topicNumber}`;
  }

  retry(step: string): string {
    return this.retryPrefix + step;
  }

  group(name: 'ingest' | 'replay' | 'retry' | 'owner'): string {
    return `${this.prefix}.${name}`;
  }

  /** The group that reads an endpoint topic or the shared one. */
  deliveryGroup(topic: string): string {
    return `${this.prefix}.delivery.${this.blockOf(topic) ?? 'shared'}`;
  }

  /** The one partition that carries all of an endpoint's tickets. */
  homeOf({ seq, topicNumber }: Pick<Placement, 'seq' | 'topicNumber'>): TopicPartition {
    return topicNumber === null
      ? { topic: this.shared, partition: seq % SHARED_PARTITIONS }
      : { topic: this.endpoint(topicNumber), partition: 0 };
  }

  /** Where its tickets went before it was last moved. */
  formerHomeOf({ seq, formerTopicNumber, movedAt }: Placement): TopicPartition | undefined {
    return movedAt ? this.homeOf({ seq, topicNumber: formerTopicNumber }) : undefined;
  }

  /** Undefined for all but endpoint topics. */
  blockOf(topic: string): number | undefined {
    const topicNumber = suffixOf(topic, this.endpointPrefix);
    return /^\d+$/.test(topicNumber) ? Math.floor(Number(topicNumber) / TOPICS_PER_BLOCK) : undefined;
  }

  /** Undefined for all but retry topics. */
  stepOf(topic: string): string | undefined {
    return durationText.safeParse(suffixOf(topic, this.retryPrefix)).data;
  }

  /** Undefined for a topic that is not Hookline's. */
  layoutOf(topic: string): TopicLayout | undefined {
    const step = this.stepOf(topic);
    // Jitter can lengthen a step, and a ticket must outlive its wait.
    if (step) return layout(RETRY_PARTITIONS, 7 * DAY + 2 * millisecondsOf(step));
    if (this.blockOf(topic) !== undefined) return layout(1, 7 * DAY);
    if (topic === this.shared) return layout(SHARED_PARTITIONS, 7 * DAY);
    const isForPeople = [this.deadLetter, this.rejected, this.replay].includes(topic);
    return isForPeople ? layout(1, 14 * DAY) : undefined;
  }
}

function layout(partitions: number, retentionMs: number): TopicLayout {
  // A cluster whose default is compaction would refuse records with no key, and merge those with one.
  return { partitions, configs: { 'cleanup.policy': 'delete', 'retention.ms': String(retentionMs) } };
}

function suffixOf(text: string, prefix: string): string {
  return text.startsWith(prefix) ? text.slice(prefix.length) : '';
}
