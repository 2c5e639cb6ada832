import type { OutgoingRecord, Publisher } from '#bus';
import { SECOND, partitionName, type TopicPartition } from '#core';
import { reasonOf, type Log } from '#runtime';

interface Failure {
  nextProbeAt: number;
  lastFailure?: { reason: string; at: number };
}

/** The partitions of a failed write. They are left out of shared writes until a write to each alone succeeds. */
export class FailingPartitions {
  private readonly failures = new Map<string, Failure>();

  constructor(
    private readonly publisher: Publisher,
    private readonly log: Log,
  ) {}

  get problems(): string[] {
    return [...this.failures].flatMap(([partition, { lastFailure }]) =>
      lastFailure && Date.now() - lastFailure.at < 10 * SECOND
        ? `${partition} takes no tickets: ${lastFailure.reason}`
        : [],
    );
  }

  has(partition: TopicPartition): boolean {
    return this.failures.size > 0 && this.failures.has(partitionName(partition));
  }

  /** Tries the partition with this record, unless it was tried a moment ago. */
  probe(record: OutgoingRecord): void {
    const partition = partitionName(record);
    const failure = this.failures.get(partition) ?? { nextProbeAt: 0 };
    this.failures.set(partition, failure);
    if (Date.now() < failure.nextProbeAt) return;
    failure.nextProbeAt = Infinity;
    this.publisher.publishAlone(record).then(
      () => this.failures.delete(partition),
      (error: unknown) => {
        const reason = reasonOf(error);
        if (!failure.lastFailure) {
          this.log.warn({ partition, reason }, 'could not write tickets; parking their deliveries');
        }
        failure.lastFailure = { reason, at: Date.now() };
        failure.nextProbeAt = Date.now() + SECOND;
      },
    );
  }
}
