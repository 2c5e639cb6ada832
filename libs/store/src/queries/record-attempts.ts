import type { EntityManager } from 'typeorm';
import { errorOf, type Answer, type Outcome, type Ticket } from '#core';
import { bulkQuery } from '../bulk-query.js';
import { inOrder, releaseNext } from './ordering.js';

export interface AttemptReport {
  url: string;
  startedAt: number;
  durationMs: number;
  answer: Answer;
}

export interface AttemptResult {
  ticket: Ticket;
  attempt: AttemptReport;
  outcome: Outcome;
  isOrdered: boolean;
}

// The attempt is always stored. The delivery changes only if its serial is still the ticket's, so a late
// result cannot overwrite a newer one, and writing a batch twice does no harm. A success still counts if its
// endpoint was disabled while it was in flight.
const RECORD_ATTEMPTS = `
  WITH result AS (
    SELECT *, to_timestamp(started / 1000) AS attempted_at, status = 'waiting' AS waits, status IN ('waiting', 'retrying') AS stays_open
    FROM json_to_recordset($1) AS result (
      endpoint int, event bigint, serial int,
      url text, started float8, duration int, response smallint, failure text, error text, excerpt text, truncated boolean,
      status text, steps int, due float8, parked boolean, reason text
    )
  ), stored AS (
    INSERT INTO attempts (
      event_seq, endpoint_seq, attempted_at, url, duration_ms, response_status, failure, error, excerpt, truncated
    )
    SELECT event, endpoint, attempted_at, url, duration, response, failure, error, decode(excerpt, 'base64'), truncated IS TRUE
    FROM result
    ON CONFLICT DO NOTHING
  )
  UPDATE deliveries SET
    serial = deliveries.serial + (NOT waits)::int,
    status = CASE WHEN waits THEN 'retrying' ELSE result.status END,
    steps_used = coalesce(result.steps, steps_used),
    due_at = CASE WHEN waits THEN due_at ELSE to_timestamp(result.due / 1000) END,
    parked = CASE WHEN waits THEN deliveries.parked ELSE result.parked IS TRUE END,
    deferred = CASE WHEN waits THEN deferred ELSE result.parked IS TRUE END,
    order_place = CASE WHEN stays_open THEN order_place END,
    response_status = result.response,
    last_error = result.error,
    finished_at = CASE WHEN NOT stays_open THEN to_timestamp((result.started + result.duration) / 1000) END,
    dead_reason = result.reason,
    dead_letter_due_at = CASE WHEN result.status = 'dead' THEN now() END
  FROM result
  WHERE event_seq = result.event AND endpoint_seq = result.endpoint AND (
    deliveries.serial = result.serial
    OR (deliveries.serial = result.serial + 1 AND dead_reason = 'disabled' AND result.status = 'delivered')
  )`;

/** Gives tickets for the ordered deliveries that these results released. They are parked, and due. */
export function recordAttempts(db: EntityManager, results: AttemptResult[]): Promise<Ticket[]> {
  const ordered = results.filter(({ isOrdered }) => isOrdered).map(({ ticket }) => ticket);
  return inOrder(
    db,
    ordered.map(({ endpoint }) => endpoint),
    async (db) => {
      await bulkQuery(db, RECORD_ATTEMPTS, [JSON.stringify(results.map(rowOf))]);
      return releaseNext(db, ordered, { parked: true, now: Date.now() });
    },
  );
}

/** JSON leaves out what is undefined, which keeps the row of a plain success short. */
function rowOf({ ticket, attempt, outcome }: AttemptResult): object {
  const { answer } = attempt;
  const retry = outcome.status === 'retrying' ? outcome : undefined;
  return {
    endpoint: ticket.endpoint,
    event: ticket.event,
    serial: ticket.serial,
    url: attempt.url,
    started: attempt.startedAt,
    duration: attempt.durationMs,
    response: answer.status,
    failure: answer.failure ?? undefined,
    error: errorOf(answer) ?? undefined,
    excerpt: answer.excerpt?.toString('base64'),
    truncated: answer.truncated || undefined,
    status: outcome.status,
    steps: retry?.stepsUsed,
    due: retry?.dueAt,
    parked: retry && !retry.tier,
    reason: outcome.status === 'dead' ? outcome.reason : undefined,
  };
}
