import type { SourceRecord, TopicPartition } from '#core';

export type KafkaRecord = SourceRecord;

/** A partition for as long as this process is the one to read it. */
export interface AssignedPartition extends TopicPartition {
  /** Aborts when the partition is taken away. */
  readonly revoked: AbortSignal;
  /** How many records have been read and not finished. */
  readonly unfinishedCount: number;
  /** Marks a record as dealt with, in any order. An offset is committed once all before it are finished. */
  finish(record: KafkaRecord): void;
  /** Gives up all of this consumer's partitions and joins the group again, so that they are prepared afresh. */
  rejoin(): void;
}

/** What an `@EventPattern` handler gets. It should hand the records off and return, and finish them later. */
export interface RecordBatch {
  partition: AssignedPartition;
  records: KafkaRecord[];
}

/** One consumer in one group. */
export interface Subscription {
  groupId: string;
  topics: string[];
  /** How much may be read and unfinished, shared among the busy partitions. One that is over its share is paused. */
  readAhead: { records: number; bytes: number };
  fetchBytesPerPartition: number;
  /** Also how long a resumed partition can wait for the next fetch. */
  maxWaitMs: number;
}

/** Tells the transport what to read for an `@EventPattern`. */
export interface Feed {
  readonly pattern: string;
  /** Asked every second. A consumer is replaced when its topics change. */
  subscriptions(): Promise<Subscription[]> | Subscription[];
  /**
   * Runs before newly assigned partitions are read, and again if it fails. It may give the offset
   * at which each starts, by `partitionName`.
   */
  prepare?(partitions: AssignedPartition[]): Promise<Map<string, number> | undefined>;
  /** A note to commit with an offset, about the unfinished record that stands there. */
  noteOn?(record: KafkaRecord): string;
  /** On shutdown, once reading has stopped and before the last commit. */
  drain?(): Promise<void>;
}
