import { hash, randomUUID } from 'node:crypto';

/** Where a record stands in Kafka. The timestamp tells it from one in a topic that was deleted and made again. */
export interface RecordPosition {
  topic: string;
  partition: number;
  offset: number;
  timestamp: number;
}

/** A random id that sorts by time. */
export function newId(prefix: 'evt' | 'wh' | 'app' | 'ep' | 'msg' | 'key' | 'job' | 'hookline_test'): string {
  // Node draws the randomness of UUIDs in bulk, which is much quicker. Neither end of one has a fixed digit.
  const random = randomUUID();
  return `${prefix}_${sortable(Date.now())}${random.slice(0, 8)}${random.slice(-12)}`;
}

function sortable(time: number): string {
  return Math.max(time, 0).toString(16).padStart(12, '0');
}

/** The same id however often the record is read. It starts with the time, so that it indexes like `newId`'s. */
export function derivedEventId({ topic, partition, offset, timestamp }: RecordPosition): string {
  return stableEventId(timestamp, `${topic}/${partition}/${offset}/${timestamp}`);
}

export function stableEventId(time: number, identity: string): string {
  return `evt_${sortable(time)}${hash('sha256', identity).slice(0, 20)}`;
}

/** The same id however often a request is repeated with its `Idempotency-Key`. */
export function idempotentEventId(key: string, position: number): string {
  return `evt_${hash('sha256', `${position}/${key}`).slice(0, 32)}`;
}
