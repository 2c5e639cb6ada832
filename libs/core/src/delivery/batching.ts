import { createHash } from 'node:crypto';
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
export interface BatchLimits {
  events: number;
  /** Of the bodies, with a byte more for each. A body that is larger goes alone. */
  bytes: number;
  /** How long a delivery waits for others. */
  waitMs: number;
}

export const UNBATCHED: BatchLimits = { events: 1, bytes: Infinity, waitMs: 0 };
export const MOST_IN_BATCH = { events: 1000, bytes: 1024 * 1024, waitSeconds: 60 };

const OPEN = Buffer.from('[');
const COMMA = Buffer.from(',');
const CLOSE = Buffer.from(']');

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

function batchIdOf(ids: string[]): string {
  const digest = createHash('sha256').update(JSON.stringify(ids)).digest('hex').slice(0, 32);
  // The id is what marks a test.
  return `hookline_${ids.every(isTestId) ? 'test_' : ''}batch_${digest}`;
}
