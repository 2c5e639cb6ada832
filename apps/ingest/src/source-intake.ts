import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import type { AssignedPartition, KafkaRecord, RecordBatch } from '#bus';
import { InvalidEvent, Skipped, groupBy } from '#core';
import {
  ARRIVALS_PER_BATCH,
  Acceptor,
  PositionWentBack,
  RecordReader,
  TicketWriter,
  tenantsOf,
  type Arrival,
} from '#pipeline';
import { Batcher, Log, retryUntilDone, reasonOf } from '#runtime';
import { hasPositionGoneBack } from '#store';

/** A small record can decode to a large event, so reading stops when it has taken this long or this much is queued. */
const READING = { sliceMs: 20, queuedBytes: 96 * 1024 * 1024 };

/** A tenant with this few records queued has them stored in a small write, whatever backlog another has. */
const FEW_RECORDS = 32;

interface PartitionIntake {
  partition: AssignedPartition;
  /** Aborts when the partition is revoked or the process stops. */
  ended: AbortSignal;
  /** The version that its position is known to have in Postgres. */
  version: number;
  /** How many of its records are in the queue, or being stored. */
  unstored: number;
  /** Set while a batch waits for a schema or for its next slice. Later batches are chained to it, which keeps their order. */
  waiting?: Promise<void>;
  /** The records that no batch has taken yet, in the order read, each with the record before it. */
  untaken: Map<KafkaRecord, KafkaRecord | undefined>;
  lastRead?: KafkaRecord;
}

interface SourceArrival extends Arrival {
  record: KafkaRecord;
  intake: PartitionIntake;
  version: number;
}

/** Stores each tenant's source records in order. While Postgres or the schema registry is down it waits, and its topics pause. */
@Injectable()
export class SourceIntake {
  private readonly arrivals = new Batcher<SourceArrival>(
    { ...ARRIVALS_PER_BATCH, tenantOf: tenantsOf, fewItems: FEW_RECORDS },
    (batch) => this.accept(batch),
  );
  private readonly intakes = new Map<AssignedPartition, PartitionIntake>();
  /** The weight of the records that wait for a check, and so are not queued yet. */
  private heldBytes = 0;
  private readonly draining = new AbortController();

  constructor(
    private readonly db: EntityManager,
    private readonly acceptor: Acceptor,
    private readonly reader: RecordReader,
    private readonly tickets: TicketWriter,
    private readonly log: Log,
  ) {}

  /** Call before a partition's first batch, and again whenever it starts at another offset. */
  start(partition: AssignedPartition, version: number): void {
    if (partition.revoked.aborted) return;
    if (!this.intakes.has(partition)) {
      partition.revoked.addEventListener('abort', () => this.intakes.delete(partition));
    }
    const ended = AbortSignal.any([partition.revoked, this.draining.signal]);
    this.intakes.set(partition, {
      partition,
      ended,
      version,
      unstored: 0,
      untaken: new Map(),
    });
  }

  /** Resolves once all that was read of a partition is stored, and rejects if it is revoked first. */
  async untilStored(partition: AssignedPartition): Promise<void> {
    const intake = this.intakes.get(partition);
    while (intake && (intake.waiting || intake.unstored > 0)) {
      await sleep(20, undefined, { signal: partition.revoked });
    }
  }

  take(batch: RecordBatch): void {
    const { partition, records } = batch;
    const intake = this.intakes.get(partition);
    if (!intake || intake.ended.aborted) return;
    const rest = !intake.waiting && this.reader.isReadyFor(records) ? this.read(intake, batch) : batch;
    if (!rest) return;
    const waiting: Promise<void> = (intake.waiting ?? Promise.resolve())
      .then(() => this.readInSlices(intake, rest))
      .then(() => {
        if (intake.waiting === waiting) intake.waiting = undefined;
      });
    intake.waiting = waiting;
    waiting.catch((error: unknown) => {
      // The partition was revoked or the process is stopping, so its next reader reads the batch again.
      if (intake.ended.aborted) return;
      this.log.warn({ reason: reasonOf(error) }, 'could not read a batch; reading it again');
      partition.rejoin();
    });
  }

  private get isFull(): boolean {
    return this.arrivals.bytes + this.heldBytes > READING.queuedBytes;
  }

  private async readInSlices(intake: PartitionIntake, batch: RecordBatch): Promise<void> {
    const signal = intake.ended;
    for (let rest: RecordBatch | undefined = batch; rest; rest = this.read(intake, rest)) {
      do await sleep(1, undefined, { signal });
      while (this.isFull);
      // The registry may have let go of a schema since the last slice.
      await this.reader.waitFor(rest.records, this.log, signal);
      signal.throwIfAborted();
    }
  }

  /** Reads one slice of a batch, and gives what is left. */
  private read(intake: PartitionIntake, batch: RecordBatch): RecordBatch | undefined {
    const { records, hiddenTail } = batch;
    const endsAt = performance.now() + READING.sliceMs;
    for (const [index, record] of records.entries()) {
      if (this.isFull || performance.now() > endsAt) {
        return { ...batch, records: records.slice(index) };
      }
      const read = this.reader.read(record);
      const decodedBytes = read instanceof Skipped || read instanceof InvalidEvent ? 0 : read.body.length;
      const { content, routes, weight } = this.acceptor.arrivalOf(
        read instanceof Skipped ? null : read,
        Math.max(record.value?.length ?? 0, decodedBytes),
      );
      this.add({ content, routes, weight, record, intake, version: 0, passed: undefined });
    }
    // Move the position past a transaction marker too. Otherwise the marker's expiry would look like a lost record.
    if (hiddenTail) {
      this.add({ content: null, weight: 0, record: hiddenTail, isHidden: true, intake, version: 0 });
    }
    return undefined;
  }

  private add(arrival: SourceArrival): void {
    const { intake, record } = arrival;
    intake.untaken.set(record, intake.lastRead);
    intake.lastRead = record;
    intake.unstored++;
    const checked = this.acceptor.untilChecked(arrival, intake.ended);
    if (!checked) return this.arrivals.add(arrival);
    this.heldBytes += arrival.weight;
    void checked.then(() => {
      this.heldBytes -= arrival.weight;
      // Otherwise the position stays before it, so the partition's next reader reads it again.
      if (!intake.ended.aborted) this.arrivals.add(arrival);
    });
  }

  async drain(): Promise<void> {
    this.draining.abort();
    await this.arrivals.drained();
    await this.tickets.drain();
  }

  /** Notices that Postgres was restored from a backup, even while no record arrives whose write would show it. */
  async checkPositions(): Promise<void> {
    const readers = [...this.intakes.values()].map(({ partition: { topic, partition }, version }) => ({
      topic,
      partition,
      knownVersion: version,
    }));
    if (readers.length > 0 && (await hasPositionGoneBack(this.db, readers))) this.rewind();
  }

  private async accept(batch: SourceArrival[]): Promise<void> {
    for (const [intake, arrivals] of groupBy(batch, ({ intake }) => intake)) noteTaken(intake, arrivals);
    const { ticketsWritten } = await retryUntilDone(this.log, 'store events', () =>
      // Records of a revoked partition are dropped, since its next reader starts from the stored position.
      this.acceptor
        .accept(batch.filter(({ intake }) => !intake.partition.revoked.aborted))
        .catch((error: unknown) => {
          if (error instanceof PositionWentBack) this.rewind();
          throw error;
        }),
    );
    for (const { intake, version } of batch) {
      intake.version = version;
      intake.unstored--;
    }
    void ticketsWritten.then(() => {
      for (const { intake, record } of batch) intake.partition.finish(record);
    });
    await this.tickets.room();
  }

  private rewind(): void {
    this.log.warn(
      'Postgres holds less of the source topics than it did; reading them again from where it is',
    );
    for (const partition of this.intakes.keys()) partition.rejoin();
  }
}

/**
 * Tenants overtake each other, but the position never passes a record that is still to be stored. After a crash, those
 * that went ahead are read again and found to be repeats.
 */
function noteTaken(intake: PartitionIntake, arrivals: SourceArrival[]): void {
  const { untaken, lastRead } = intake;
  for (const [index, arrival] of arrivals.entries()) {
    untaken.delete(arrival.record);
    arrival.version = intake.version + index + 1;
    if (index === arrivals.length - 1) {
      arrival.passed = untaken.size > 0 ? untaken.values().next().value : lastRead;
    }
  }
  // A record keeps its whole fetch in memory.
  if (untaken.size === 0) intake.lastRead = undefined;
}
