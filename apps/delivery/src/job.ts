import type { AssignedPartition, KafkaRecord } from '#bus';
import type { Errand, Ticket } from '#core';

/** A ticket as it was read from Kafka. Its offset is not committed until it is finished. */
export interface Receipt {
  partition: AssignedPartition;
  record: KafkaRecord;
}

/** A delivery that a lane holds, from taking its ticket until its result is stored or it is parked. */
export interface Job {
  /** Its event and serial. */
  readonly key: number | string;
  readonly ticket: Ticket;
  /** Whether its row is parked. Such a job can simply be let go, since it will be pulled again. */
  parked: boolean;
  /** Set if it is sent in spite of an open breaker. */
  readonly errand: Errand | undefined;
  /** Whether it took the shortcut, and so is ahead of its ticket. */
  readonly isEarly: boolean;
  /** More than one if the ticket was written or fetched twice. */
  receipts: readonly Receipt[];
  readonly takenAt: number;
}
