import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import type { AssignedPartition, KafkaRecord, RecordBatch } from '#bus';
import { Skipped } from '#core';
import {
  ARRIVALS_PER_BATCH,
  Acceptor,
  PositionWentBack,
  RecordReader,
  TicketWriter,
  type Arrival,
} from '#pipeline';
import { Batcher, Log, retryUntilDone, reasonOf } from '#runtime';
import { hasPositionGoneBack } from '#store';

interface Source {
  partition: AssignedPartition;
  storedUpTo: number;
  /** How many of its records are in the queue, or being stored. */
  unstored: number;
  /** The last of its batches that wait for a schema, or behind one that does. */
  waiting?: Promise<void>;
}

interface SourceArrival extends Arrival {
  record: KafkaRecord;
  source: Source;
}

/** Takes domain records into the pipeline, in order. While Postgres or the schema registry is down it waits, and its topics pause. */
@Injectable()
export class SourceIntake {
  private readonly arrivals = new Batcher<SourceArrival>(ARRIVALS_PER_BATCH, (batch) => this.accept(batch));
  private readonly sources = new Map<AssignedPartition, Source>();
  private readonly draining = new AbortController();

  constructor(
    private readonly db: EntityManager,
    private readonly acceptor: Acceptor,
    private readonly reader: RecordReader,
    private readonly tickets: TicketWriter,
    private readonly log: Log,
  ) {}

  /** Call before a partition's first batch, and again whenever it starts at another offset. */
  start(partition: AssignedPartition, storedUpTo: number): void {
    if (partition.revoked.aborted) return;
    if (!this.sources.has(partition)) {
      partition.revoked.addEventListener('abort', () => this.sources.delete(partition));
    }
    this.sources.set(partition, { partition, storedUpTo, unstored: 0 });
  }

  /** Resolves once all that was read of a partition is stored, and rejects if it is revoked first. */
  async untilStored(partition: AssignedPartition): Promise<void> {
    const source = this.sources.get(partition);
    while (source && (source.waiting || source.unstored > 0)) {
      await sleep(20, undefined, { signal: partition.revoked });
    }
  }

  take(batch: RecordBatch): void {
    const { partition, records } = batch;
    const source = this.sources.get(partition);
    if (!source) return;
    if (!source.waiting && this.reader.isReadyFor(records)) return this.read(source, batch);
    const signal = AbortSignal.any([partition.revoked, this.draining.signal]);
    const waiting: Promise<void> = (source.waiting ?? Promise.resolve())
      .then(() => this.reader.waitFor(records, this.log, signal))
      .then(() => {
        signal.throwIfAborted();
        this.read(source, batch);
        if (source.waiting === waiting) source.waiting = undefined;
      });
    source.waiting = waiting;
    waiting.catch((error: unknown) => {
      // The partition is left to its next reader.
      if (signal.aborted) return;
      this.log.warn({ reason: reasonOf(error) }, 'could not read a batch; reading it again');
      partition.rejoin();
    });
  }

  private read(source: Source, { records, hiddenTail }: RecordBatch): void {
    for (const record of records) {
      const read = this.reader.read(record);
      const { content, route, weight } = this.acceptor.arrivalOf(
        read instanceof Skipped ? null : read,
        record.value?.length ?? 0,
      );
      this.arrivals.add({ content, route, weight, record, source });
      source.unstored++;
    }
    // Were the position to stay before a marker, the marker's expiry would look like the loss of a record.
    if (!hiddenTail) return;
    this.arrivals.add({ content: null, weight: 0, record: hiddenTail, isHidden: true, source });
    source.unstored++;
  }

  async drain(): Promise<void> {
    this.draining.abort();
    await this.arrivals.drained();
    await this.tickets.drain();
  }

  /** Storing a batch notices a restored backup too, but a quiet topic has no next batch. */
  async checkPositions(): Promise<void> {
    const readers = [...this.sources.values()].map(({ partition: { topic, partition }, storedUpTo }) => ({
      topic,
      partition,
      storedUpTo,
    }));
    if (readers.length > 0 && (await hasPositionGoneBack(this.db, readers))) this.rewind();
  }

  private async accept(batch: SourceArrival[]): Promise<void> {
    const { ticketsWritten } = await retryUntilDone(this.log, 'store events', () =>
      // A partition's next reader starts from what is stored.
      this.acceptor
        .accept(batch.filter(({ source }) => !source.partition.revoked.aborted))
        .catch((error: unknown) => {
          if (error instanceof PositionWentBack) this.rewind();
          throw error;
        }),
    );
    for (const { source, record } of batch) {
      source.storedUpTo = record.offset + 1;
      source.unstored--;
    }
    void ticketsWritten.then(() => {
      for (const { source, record } of batch) source.partition.finish(record);
    });
    await this.tickets.room();
  }

  private rewind(): void {
    this.log.warn(
      'Postgres holds less of the source topics than it did; reading them again from where it is',
    );
    for (const partition of this.sources.keys()) partition.rejoin();
  }
}
