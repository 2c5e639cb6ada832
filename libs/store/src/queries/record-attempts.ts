import type { EntityManager } from 'typeorm';
import { failureKindOf, type AttemptReport, type Outcome, type Ticket } from '#core';
import { Columns } from '../columns.js';
import { Routine } from '../routine.js';
import { inOrder, releaseNext } from './ordering.js';

export interface AttemptResult {
  ticket: Ticket;
  attempt: AttemptReport;
  outcome: Outcome;
  isOrdered: boolean;
}

const retryOf = ({ outcome }: AttemptResult): Extract<Outcome, { status: 'retrying' }> | undefined =>
  outcome.status === 'retrying' ? outcome : undefined;

const RESULTS = new Columns<AttemptResult>({
  endpoint: ['int', ({ ticket }) => ticket.endpoint],
  event: ['bigint', ({ ticket }) => ticket.event],
  serial: ['int', ({ ticket }) => ticket.serial],
  url: ['text', ({ attempt }) => attempt.url],
  started: ['bigint', ({ attempt }) => attempt.startedAt],
  duration: ['int', ({ attempt }) => attempt.durationMs],
  response: ['smallint', ({ attempt }) => attempt.response?.status],
  failure: ['text', ({ attempt: { result } }) => result.failure && failureKindOf(result.failure)],
  error: ['text', ({ attempt }) => attempt.result.failure?.message],
  code: ['text', ({ attempt }) => attempt.result.failure?.code],
  details: [
    'text',
    ({ attempt: { result } }) => result.failure?.details && JSON.stringify(result.failure.details),
  ],
  own_fault: ['boolean', ({ attempt }) => attempt.result.kind === 'own fault'],
  excerpt: ['text', ({ attempt }) => attempt.response?.excerpt?.toString('base64')],
  truncated: ['boolean', ({ attempt }) => attempt.response?.truncated ?? false],
  exchange: ['text', ({ attempt }) => attempt.exchange && JSON.stringify(attempt.exchange)],
  status: ['text', ({ outcome }) => outcome.status],
  steps: ['int', (result) => retryOf(result)?.stepsUsed],
  due: ['bigint', (result) => retryOf(result)?.dueAt],
  parked: ['boolean', (result) => retryOf(result)?.tier === null],
  reason: ['text', ({ outcome }) => (outcome.status === 'dead' ? outcome.reason : null)],
});

// After a fault of our own nothing was sent, so an open delivery keeps its status and gains no attempt.
// Any other attempt is always stored. The delivery changes only if its serial is still the ticket's, so a late
// result cannot overwrite a newer one, and writing a batch twice does no harm. A success still counts if its
// endpoint was disabled while it was in flight. A late result locks its delivery, so that erasure either comes
// first, and the attempt is dropped, or waits and removes it.
const RECORD_ATTEMPTS = new Routine<never>({
  name: 'record_attempts',
  takes: RESULTS.types,
  gives: 'nothing int',
  joinsByKey: true,
  sql: `
  WITH result AS (
    SELECT *, to_timestamp(started / 1000::float8) AS attempted_at, status = 'waiting' AS waits,
      status IN ('waiting', 'retrying') AS stays_open
    FROM (${RESULTS.select}) AS result
  ), changed AS (
    UPDATE deliveries SET
      serial = deliveries.serial + (NOT waits)::int,
      status = CASE WHEN own_fault AND stays_open THEN deliveries.status WHEN waits THEN 'retrying' ELSE result.status END,
      steps_used = coalesce(result.steps, steps_used),
      due_at = CASE WHEN waits THEN due_at ELSE to_timestamp(result.due / 1000::float8) END,
      parked = CASE WHEN waits THEN deliveries.parked ELSE result.parked END,
      deferred = CASE WHEN waits THEN deferred ELSE result.parked END,
      order_place = CASE WHEN stays_open THEN order_place END,
      response_status = result.response,
      last_error = result.error,
      failure_code = result.code,
      failure_details = result.details::json,
      finished_at = CASE WHEN NOT stays_open THEN to_timestamp((result.started + result.duration) / 1000::float8) END,
      dead_reason = result.reason,
      dead_letter_due_at = CASE WHEN result.status = 'dead' THEN now() END
    FROM result
    WHERE event_seq = result.event AND endpoint_seq = result.endpoint AND (
      deliveries.serial = result.serial
      OR (deliveries.serial = result.serial + 1 AND dead_reason = 'disabled' AND result.status = 'delivered')
    )
    RETURNING event_seq, endpoint_seq
  ), stored AS (
    INSERT INTO attempts (
      event_seq, endpoint_seq, attempted_at, url, duration_ms, response_status, failure, error, truncated, excerpt,
      exchange, failure_code, failure_details
    )
    SELECT event, endpoint, attempted_at, url, duration, response, failure, error, truncated, decode(excerpt, 'base64'),
      exchange::json, code, details::json
    FROM (SELECT *, (event, endpoint) IN (SELECT * FROM changed) AS is_current FROM result OFFSET 0) AS judged
    WHERE NOT (own_fault AND stays_open)
      AND (is_current OR (SELECT true FROM deliveries WHERE event_seq = event AND endpoint_seq = endpoint FOR KEY SHARE))
    ON CONFLICT DO NOTHING
  )
  SELECT 0 WHERE false`,
});

/** Gives tickets for the ordered deliveries that these results released. They are parked, and due. */
export function recordAttempts(db: EntityManager, results: AttemptResult[]): Promise<Ticket[]> {
  const ordered = results.filter(({ isOrdered }) => isOrdered).map(({ ticket }) => ticket);
  return inOrder(
    db,
    ordered.map(({ endpoint }) => endpoint),
    async (db) => {
      await RECORD_ATTEMPTS.run(db, RESULTS.of(results));
      return releaseNext(db, ordered, { parked: true, now: Date.now() });
    },
  );
}
