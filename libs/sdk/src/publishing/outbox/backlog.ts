import type { Refusal } from '../errors.js';
import type { EncodedEvent } from '../event.js';
import { type Queryable, select } from './database.js';

const BATCH = { events: 1000, bytes: 4 * 1024 * 1024 };

// Always from the start: a cursor would pass over a transaction that commits late.
const OLDEST = `
  SELECT position::text, event::text AS json, bytes
  FROM (
    SELECT *, sum(bytes) OVER (ORDER BY position) - bytes AS bytes_before
    FROM (SELECT * FROM hookline_outbox WHERE refusal IS NULL ORDER BY position LIMIT $1) AS oldest
  ) AS batch
  WHERE bytes_before < $2
  ORDER BY batch.position`;

const SETTLE = `
  WITH refused AS (
    UPDATE hookline_outbox SET refusal = given.reason
    FROM unnest($2::bigint[], $3::text[]) AS given (position, reason)
    WHERE hookline_outbox.position = given.position
  )
  DELETE FROM hookline_outbox WHERE position = ANY ($1::bigint[]) AND position <> ALL ($2::bigint[])`;

export interface WaitingEvent extends EncodedEvent {
  position: string;
}

export async function readOldest(database: Queryable): Promise<WaitingEvent[]> {
  const rows = await select<Omit<WaitingEvent, 'id' | 'key'>>(database, OLDEST, [BATCH.events, BATCH.bytes]);
  return rows.map((row) => {
    const { id, key } = JSON.parse(row.json) as Pick<EncodedEvent, 'id' | 'key'>;
    return { ...row, id, key };
  });
}

/** Removes the events that were taken, and sets aside those that were refused. */
export async function settle(database: Queryable, sent: WaitingEvent[], refusals: Refusal[]): Promise<void> {
  await database.query(SETTLE, [
    sent.map(({ position }) => position),
    refusals.map(({ index }) => sent[index]?.position),
    // A reason can quote the event, and Postgres refuses a NUL in text.
    refusals.map(({ status, reason }) => `${status}: ${reason.replaceAll('\0', '')}`),
  ]);
}
