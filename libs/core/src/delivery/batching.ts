import { createHash } from 'node:crypto';
import { destinationType, type BatchSize, type DestinationName } from '../destinations/index.js';
import { SECOND } from '../duration.js';
import { isTestId } from '../event/own-events.js';
import { partsOf, type BodyShape } from '../event/shape.js';
import type { Message } from './signing.js';

/** A webhook's `batch`. */
export interface BatchSettings {
  max_events: number;
  /** In seconds. */
  max_wait: number;
}

/** How a lane gathers deliveries for one request. */
export interface BatchLimits extends BatchSize {
  /** How long a delivery waits for others. */
  waitMs: number;
}

const UNBATCHED: BatchLimits = { events: 1, bytes: Infinity, waitMs: 0 };
export const MOST_IN_BATCH = { events: 1000, bytes: 1024 * 1024, waitSeconds: 60 };

const OPEN = Buffer.from('[');
const COMMA = Buffer.from(',');
const CLOSE = Buffer.from(']');

export function batchLimitsOf(endpoint: {
  batch: BatchSettings | null;
  destinationType: DestinationName | null;
}): BatchLimits {
  const { batch, destinationType: type } = endpoint;
  // A service's batch is whatever has queued up, so no timer delays a lone event.
  if (type) return { ...destinationType(type).batch, waitMs: 0 };
  if (!batch) return UNBATCHED;
  return {
    events: batch.max_events,
    bytes: MOST_IN_BATCH.bytes - OPEN.length,
    waitMs: batch.max_wait * SECOND,
  };
}

/** A receiver tells a batch's events apart by their ids, which a bare `data` or a script's body may lack. */
export function fitsInBatch(shape: BodyShape): boolean {
  if (shape === null) return true;
  const { layout, script } = partsOf(shape);
  return layout !== 'data' && script === null;
}

/** The same events in the same order always give the same id and bytes. */
export function batchOf(members: Message[]): Message {
  const parts = members.flatMap(({ body }, index) => [index === 0 ? OPEN : COMMA, body]);
  return { id: batchIdOf(members.map(({ id }) => id)), body: Buffer.concat([...parts, CLOSE]) };
}

export function isBatchId(id: string): boolean {
  return /^hookline_(test_)?batch_/.test(id);
}

function batchIdOf(ids: string[]): string {
  const digest = createHash('sha256').update(JSON.stringify(ids)).digest('hex').slice(0, 32);
  // The id is what marks a test.
  return `hookline_${ids.every(isTestId) ? 'test_' : ''}batch_${digest}`;
}
