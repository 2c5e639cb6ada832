import type { SourceRecord, TopicPartition } from '#core';

export interface KafkaRecord extends SourceRecord {
  /** The epoch of the leader that wrote the record, if the broker reports it. */
  leaderEpoch?: number;
  /** Roughly the bytes of memory that it takes. */
  weight: number;
  /** Why it cannot be read, if it cannot. Its value is then whatever could be kept of it. */
  fault?: string;
}

/** A partition that is assigned to this process. The object is valid until `revoked` aborts. */
export interface AssignedPartition extends TopicPartition {
  /** Aborts when the partition is taken away. */
  readonly revoked: AbortSignal;
  /** The offset after the last one read. Before the first read it is the group's commit, if there is one. */
  readonly position: number | undefined;
  /** How many records have been read and not finished. */
  readonly unfinishedCount: number;
  /** Marks a record as dealt with, in any order. An offset is committed once all before it are finished. */
  finish(record: KafkaRecord): void;
  /** Gives up all of this consumer's partitions and joins the group again, so that they are prepared afresh. */
  rejoin(): void;
  /** Stops reading it until its feed has located it again. */
  relocate(): void;
}

/** What an `@EventPattern` handler gets. It should hand the records off and return, and finish them later. */
export interface RecordBatch {
  partition: AssignedPartition;
  records: KafkaRecord[];
  /** A transaction marker or an aborted record that ends the batch. It takes up an offset, but is not an event. */
  hiddenTail?: KafkaRecord;
}

/** Where a partition is read from. */
export interface Start {
  offset: number;
  /** If a batch has a later leader epoch than this, the partition is located again before the batch is read. */
  leaderEpoch?: number | null;
}

/** A topic or a partition that is not being read, and why. */
export type Trouble = [name: string, reason: string];

/** One consumer in one group. */
export interface Subscription {
  groupId: string;
  topics: string[];
  /** How much may be read and unfinished, shared among the busy partitions. One that is over its share is paused. */
  readAhead: { records: number; bytes: number };
  fetchBytesPerPartition: number;
  /** How long the broker may hold a fetch. A resumed partition can wait this long for the next one, and so can a stop. */
  maxWaitMs: number;
}

/** Tells the transport what to read for an `@EventPattern`. */
export interface Feed {
  readonly pattern: string;
  /** Topics that the feed should read but cannot, with the reasons. */
  readonly troubles?: Trouble[];
  /** Asked every second. A consumer is replaced when its topics change. */
  subscriptions(): Promise<Subscription[]> | Subscription[];
  /** Runs before newly assigned partitions are read, and again if it fails. */
  prepare?(partitions: AssignedPartition[]): Promise<void>;
  /**
   * Finds where to read a partition from: when it is assigned, and whenever its log may have changed. It runs again
   * if it fails. Without it, a partition goes on from its position, or from its start if the log lacks that.
   */
  locate?(partition: AssignedPartition): Promise<Start>;
  /** A note to commit with an offset, about the unfinished record that stands there. */
  noteOn?(record: KafkaRecord): string;
  /** On shutdown, once reading has stopped and before the last commit. */
  drain?(): Promise<void>;
}
