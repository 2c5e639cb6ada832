// How a fetched delivery gets its result: an acknowledgement, a timeout, or a script that gave no body.
import type { EntityManager } from 'typeorm';
import type { Ticket } from '#core';
import { PUBLISHED_AT } from '../sending/load-deliveries.js';
import { lockOrder } from '../sql/locks.js';
import { Routine } from '../sql/routine.js';
import { MATCHES_RECEIPT, RECEIPTS, type Receipt } from './fetch.js';
import { TICKET_COLUMNS } from './open-deliveries.js';
import { recordAttempts, type AttemptResult } from './record-attempts.js';

/** A fetched delivery, as it is stored. Its times are in epoch milliseconds. */
export interface Unsettled extends Ticket {
  isOrdered: boolean;
  stepsUsed: number;
  fetchedAt: number;
  deadline: number;
  eventId: string;
  publishedAt: number;
}

const milliseconds = (time: string): string => `round(date_part('epoch', ${time}) * 1000)`;

const LOCK = new Routine<Unsettled & { position: number }>({
  name: 'lock_fetched',
  takes: RECEIPTS.types,
  gives: `"position" int, endpoint int, event bigint, serial int, bytes int, "isOrdered" boolean, "stepsUsed" int, "fetchedAt" float8,
    deadline float8, "eventId" text, "publishedAt" float8`,
  sql: `
  SELECT position, fetched.*, stored.*
  FROM (${RECEIPTS.select}, generate_series(0, cardinality($1) - 1) AS position) AS receipt, LATERAL (
    SELECT ${TICKET_COLUMNS}, order_place IS NOT NULL, steps_used, ${milliseconds('fetched_at')}, ${milliseconds('due_at')}
    FROM open_deliveries AS delivery WHERE ${MATCHES_RECEIPT} LIMIT 1 FOR UPDATE
  ) AS fetched, LATERAL (
    SELECT id, ${milliseconds(PUBLISHED_AT)} FROM events WHERE seq = fetched.event LIMIT 1
  ) AS stored`,
});

/** Stores the result that `judge` gives for each receipt that is not stale, once, and returns those results. */
export async function settleFetched<Given extends Receipt, Result extends AttemptResult>(
  db: EntityManager,
  receipts: Given[],
  judge: (delivery: Unsettled, receipt: Given) => Result,
): Promise<Result[]> {
  if (receipts.length === 0) return [];
  // Calls that share receipts lock them in the same order.
  const sorted = receipts.toSorted((a, b) => a.event - b.event || a.endpoint - b.endpoint);
  return db.transaction(async (transaction) => {
    await lockOrder(
      transaction,
      sorted.flatMap(({ endpoint, isOrdered }) => (isOrdered ? endpoint : [])),
    );
    const locked = await LOCK.run(transaction, RECEIPTS.of(sorted));
    // A receipt may have been given twice.
    const distinct = new Map(locked.map((delivery) => [`${delivery.event}.${delivery.endpoint}`, delivery]));
    const results = [...distinct.values()].flatMap((delivery) => {
      const receipt = sorted[delivery.position];
      return receipt ? [judge(delivery, receipt)] : [];
    });
    if (results.length > 0) await recordAttempts(transaction, results);
    return results;
  });
}

const FIND_OVERDUE = new Routine<Receipt>({
  name: 'find_unacknowledged',
  takes: ['timestamptz', 'timestamptz', 'int'],
  gives: 'endpoint int, event bigint, serial int, "fetchId" uuid, "isOrdered" boolean',
  inIndexOrder: true,
  sql: `
  SELECT endpoint_seq, event_seq, serial, fetch_id, order_place IS NOT NULL FROM open_deliveries
  WHERE fetch_id IS NOT NULL AND due_at BETWEEN $1 AND $2 ORDER BY due_at LIMIT $3`,
});

/** The receipts whose time ran out between `since` and now, oldest first. */
export function findUnacknowledged(
  db: EntityManager,
  { since, limit }: { since: number; limit: number },
): Promise<Receipt[]> {
  return FIND_OVERDUE.run(db, [new Date(since), new Date(), limit]);
}
