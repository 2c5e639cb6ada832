import type { AssignedPartition, KafkaRecord } from '#bus';
import type { Exemption, Ticket } from '#core';
import type { StoredMessage } from '#store';
import type { MadeSize, ReadyDelivery, SharedBody, SlotHolder } from '../scheduling/capacity.js';

/**
 * How a delivery reached its lane.
 * - `ticket`: its first ticket was read from Kafka.
 * - `retry`: a later ticket was read from Kafka.
 * - `shortcut`: this process has just stored it, and its ticket is still to come.
 * - `parked`: it was pulled from Postgres.
 * - `unblocked`: it is ordered and parked, and the delivery before it has just finished.
 * - `probe`, `last attempt`: it was pulled from Postgres, to be sent although the breaker is open.
 */
export type Arrival = 'ticket' | 'retry' | 'shortcut' | 'parked' | 'unblocked' | Exemption;

/**
 * - `new`: the lane has yet to decide whether it can take it.
 * - `queued`: it waits for a slot.
 * - `loading`: it has a slot, and its body is being read, or its scripts are running.
 * - `loaded`: it waits for the endpoint's limits to allow a request.
 * - `sending`: its request is in flight.
 * - `recording`: its slot is given back, and its result is being stored.
 * - `parking`: the lane cannot send it, and its row is being marked as parked.
 * - `done`: the lane no longer holds it.
 */
export type Phase = 'new' | 'queued' | 'loading' | 'loaded' | 'sending' | 'recording' | 'parking' | 'done';

export const NEXT_PHASES: Record<Phase, readonly Phase[]> = {
  new: ['queued', 'loading', 'parking', 'done'],
  queued: ['loading', 'parking', 'done'],
  loading: ['loaded', 'queued', 'parking', 'done'],
  loaded: ['sending', 'queued', 'parking', 'done'],
  sending: ['recording', 'parking', 'done'],
  recording: ['done', 'parking'],
  parking: ['done'],
  done: [],
};

/** A ticket as it was read from Kafka. Its offset is not committed until it is finished. */
export interface Receipt {
  partition: AssignedPartition;
  record: KafkaRecord;
}

const NO_RECEIPTS: readonly Receipt[] = [];

/** One attempt at a delivery, for as long as a lane holds it. */
export class WorkItem implements SlotHolder {
  /** Only `WorkQueue.move` changes it. */
  phase: Phase = 'new';
  /** There is more than one if the ticket was written or fetched twice. */
  receipts = NO_RECEIPTS;
  /** It is set only in the phase `loaded`. */
  delivery: ReadyDelivery | undefined;
  bodies: SharedBody[] | undefined;
  madeSize: MadeSize | undefined;
  /** The most items that its request may carry. It is learnt by loading, and kept if the item is queued again. */
  largestBatch = Infinity;
  sentAt = 0;
  timeoutMs = 0;

  constructor(
    readonly key: number | string,
    readonly ticket: Ticket,
    public arrival: Arrival,
    readonly takenAt: number,
  ) {}

  /** Whether its row is known to be parked. A probe is taken from wherever it waits, so its row may not be. */
  get parked(): boolean {
    return this.arrival === 'parked' || this.arrival === 'unblocked' || this.arrival === 'last attempt';
  }

  /** Its event, if another item has loaded that already. */
  get message(): StoredMessage | undefined {
    return this.bodies?.[0]?.message;
  }

  get exemption(): Exemption | undefined {
    return this.arrival === 'probe' || this.arrival === 'last attempt' ? this.arrival : undefined;
  }

  /** Lets the offsets of its tickets be committed. */
  finishReceipts(): void {
    for (const { partition, record } of this.receipts) partition.finish(record);
  }
}
