import { hash } from 'node:crypto';
import { v7 as uuidV7 } from 'uuid';

/** Where a record stands in Kafka. The timestamp tells it from one in a topic that was deleted and made again. */
export interface RecordOrigin {
  topic: string;
  partition: number;
  offset: number;
  timestamp: number;
}

/** A random id that sorts by time. */
export function newId(prefix: 'evt' | 'wh' | 'key' | 'job'): string {
  return `${prefix}_${uuidV7().replaceAll('-', '')}`;
}

/** The same id however often the record is read. It starts with the time, so that it indexes like `newId`'s. */
export function derivedEventId({ topic, partition, offset, timestamp }: RecordOrigin): string {
  const time = Math.max(timestamp, 0).toString(16).padStart(12, '0');
  return `evt_${time}${hash('sha256', `${topic}/${partition}/${offset}/${timestamp}`).slice(0, 20)}`;
}

/** The same id however often a request is repeated with its `Idempotency-Key`. */
export function idempotentEventId(key: string, position: number): string {
  return `evt_${hash('sha256', `${position}/${key}`).slice(0, 32)}`;
}
