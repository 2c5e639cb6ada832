import type { AssignedPartition, KafkaRecord } from './feed.js';

/**
 * - `assigned`: its feed is preparing for it, or looking for its start for the first time.
 * - `reading`: it is being fetched, unless it is paused for being full.
 * - `interrupted`: a fetch or the search for its start failed, or its log may have changed.
 */
type Phase = 'assigned' | 'reading' | 'interrupted';

/** What a partition asks of the consumer that holds it. */
export interface ConsumerCallbacks {
  onFinished(progress: PartitionProgress): void;
  relocate(progress: PartitionProgress): void;
  rejoin(): void;
}

/** What has been read of one partition, and how much of that is finished. Offsets need not be consecutive. */
export class PartitionProgress implements AssignedPartition {
  phase: Phase = 'assigned';
  position: number | undefined;
  /** The latest leader epoch that the position was checked against. */
  leaderEpoch = Infinity;
  /** Recent failures. They are forgotten once a batch is read, or after a few seconds without another. */
  trouble: { reason: string; failures: number; lastAt: number } | undefined;
  unfinishedBytes = 0;
  isPaused = false;
  /** How often it has been given an offset to start from. */
  starts = 0;
  /** The fetches in a row that held a batch which could not be unpacked. */
  damagedFetches = 0;
  /** In the order read, which a Set keeps. */
  private readonly unfinished = new Set<KafkaRecord>();
  private readonly revocation = new AbortController();
  readonly revoked = this.revocation.signal;

  constructor(
    readonly topic: string,
    readonly partition: number,
    private readonly callbacks: ConsumerCallbacks,
  ) {}

  get unfinishedCount(): number {
    return this.unfinished.size;
  }

  get oldestUnfinished(): KafkaRecord | undefined {
    return this.unfinished.values().next().value;
  }

  /** Everything before this offset is finished. */
  get committable(): number | undefined {
    return this.oldestUnfinished?.offset ?? this.position;
  }

  read(records: KafkaRecord[], nextOffset: number): void {
    for (const record of records) {
      this.unfinished.add(record);
      this.unfinishedBytes += record.weight;
    }
    this.position = nextOffset;
    this.trouble = undefined;
    this.damagedFetches = 0;
  }

  finish(record: KafkaRecord): void {
    if (!this.unfinished.delete(record)) return;
    this.unfinishedBytes -= record.weight;
    this.callbacks.onFinished(this);
  }

  relocate(): void {
    this.callbacks.relocate(this);
  }

  rejoin(): void {
    this.callbacks.rejoin();
  }

  revoke(): void {
    this.revocation.abort();
  }
}
