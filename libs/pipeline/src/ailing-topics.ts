import type { OutgoingRecord, Publisher } from '#bus';
import { SECOND, partitionName, type TopicPartition } from '#core';
import { reasonOf, type Log } from '#runtime';

interface Ailment {
  nextProbeAt: number;
  lastFailure?: { reason: string; at: number };
}

/** The partitions that were part of a failed write. They are kept from the others until a write of their own succeeds. */
export class AilingTopics {
  private readonly ailments = new Map<string, Ailment>();

  constructor(
    private readonly publisher: Publisher,
    private readonly log: Log,
  ) {}

  get problems(): string[] {
    return [...this.ailments].flatMap(([partition, { lastFailure }]) =>
      lastFailure && Date.now() - lastFailure.at < 10 * SECOND
        ? `${partition} takes no tickets: ${lastFailure.reason}`
        : [],
    );
  }

  has(partition: TopicPartition): boolean {
    return this.ailments.size > 0 && this.ailments.has(partitionName(partition));
  }

  /** Tries the partition with this record, unless it was tried a moment ago. */
  probe(record: OutgoingRecord): void {
    const partition = partitionName(record);
    const ailment = this.ailments.get(partition) ?? { nextProbeAt: 0 };
    this.ailments.set(partition, ailment);
    if (Date.now() < ailment.nextProbeAt) return;
    ailment.nextProbeAt = Infinity;
    this.publisher.publishAlone(record).then(
      () => this.ailments.delete(partition),
      (error: unknown) => {
        const reason = reasonOf(error);
        if (!ailment.lastFailure) {
          this.log.warn({ partition, reason }, 'could not write tickets; parking their deliveries');
        }
        ailment.lastFailure = { reason, at: Date.now() };
        ailment.nextProbeAt = Date.now() + SECOND;
      },
    );
  }
}
