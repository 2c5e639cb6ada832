import type { EntityManager } from 'typeorm';
import {
  failureKindOf,
  isOwnId,
  isScriptsDoing,
  isTestId,
  type AttemptReport,
  type Outcome,
  type Ticket,
} from '#core';
import { Columns } from '../sql/columns.js';
import { Routine } from '../sql/routine.js';
import { excludeErasure } from '../sql/locks.js';
import { hasOpenPartition } from '../upkeep/partitions.js';
import { COUNTED_COLUMNS, countAttempts } from '../usage/pending-counts.js';
import { OrderedWrite } from './ordering.js';

export interface AttemptResult {
  ticket: Ticket;
  attempt: AttemptReport;
  outcome: Outcome;
  isOrdered: boolean;
  /** It tells tests and notices from the events that are usage. */
  eventId?: string;
}

type Recorded = AttemptResult & { isEarlierTry?: true };

/** Whether Hookline tried to send it. If not, the result says nothing of the receiver, and counts nowhere. */
export function wasTried({ attempt: { result } }: AttemptResult): boolean {
  return result.kind !== 'own fault' && !isScriptsDoing(result);
}

const skipsUsage = (result: Recorded): boolean => !wasTried(result) || isOwnId(result.eventId ?? '');

const skipsStatistics = (result: Recorded): boolean =>
  result.isEarlierTry ?? (!wasTried(result) || isTestId(result.eventId ?? ''));

const retryOf = ({ outcome }: AttemptResult): Extract<Outcome, { status: 'retrying' }> | undefined =>
  outcome.status === 'retrying' ? outcome : undefined;

function stateAfter(retry: ReturnType<typeof retryOf>): 'ticketed' | 'parked' | 'deferred' | undefined {
  if (!retry) return undefined;
  if (retry.tier) return 'ticketed';
  return retry.isDeferred ? 'deferred' : 'parked';
}

const RESULTS = new Columns<Recorded>({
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
  state: ['text', (result) => stateAfter(retryOf(result))],
  reason: ['text', ({ outcome }) => (outcome.status === 'dead' ? outcome.reason : null)],
  // A column of nulls is not sent.
  skips_usage: ['boolean', (result) => skipsUsage(result) || null],
  skips_statistics: ['boolean', (result) => skipsStatistics(result) || null],
});

const RESULT = `
  result AS MATERIALIZED (
    SELECT *, to_timestamp(started / 1000::float8) AS attempted_at, to_timestamp((started + duration) / 1000::float8) AS ended_at,
      status IN ('waiting', 'retrying') AS stays_open
    FROM (${RESULTS.select}) AS result
  )`;

const IS_CURRENT =
  'event_seq = result.event AND endpoint_seq = result.endpoint AND delivery.serial = result.serial';

const storeAttempts = (results: string): string => `
  INSERT INTO separate_attempts (
    event_seq, endpoint_seq, attempted_at, url, duration_ms, response_status, failure, error, failure_code, failure_details,
    truncated, excerpt, exchange
  )
  SELECT event, endpoint, attempted_at, url, duration, response, failure, error, code, details::json,
    truncated, decode(excerpt, 'base64'), exchange::json
  FROM ${results} ON CONFLICT DO NOTHING
  RETURNING event_seq, endpoint_seq, attempted_at`;

// `IS TRUE` makes it a lookup in a hash table. As a join, planned for a few rows, it would compare every pair.
const isAmong = (stored: string): string => `((event, endpoint, attempted_at) IN (TABLE ${stored})) IS TRUE`;

// A delivery changes only if its serial is still the ticket's. So a late result cannot overwrite a newer one, and
// writing a batch twice does no harm. A failed probe, which is `waiting`, leaves the serial and the due time alone.
// After a fault of our own nothing was sent, so an open delivery keeps its status and gains no attempt.
const RECORD_CURRENT = new Routine<{ recorded: number }>({
  name: 'record_attempts',
  takes: RESULTS.types,
  gives: 'recorded bigint, lines json',
  joinsByKey: true,
  sql: `
  WITH ${RESULT}, retried AS (
    UPDATE open_deliveries AS delivery SET
      serial = delivery.serial + (result.status = 'retrying')::int,
      status = CASE WHEN own_fault THEN delivery.status ELSE 'retrying' END,
      state = coalesce(result.state::waiting_state, delivery.state),
      fetch_id = CASE WHEN result.state IS NULL THEN fetch_id END,
      steps_used = coalesce(result.steps, steps_used),
      due_at = coalesce(to_timestamp(result.due / 1000::float8), due_at),
      response_status = result.response,
      last_error = result.error,
      failure_code = result.code,
      failure_details = result.details::json
    FROM result WHERE stays_open AND ${IS_CURRENT}
    RETURNING result.*
  ), closed AS (
    DELETE FROM open_deliveries AS delivery USING result WHERE NOT stays_open AND ${IS_CURRENT}
    RETURNING result.*, body_shape, order_key, (
      result.status = 'delivered' AND delivery.serial = 0 AND delivery.status = 'pending'
      AND num_nonnulls(exchange, failure, error) = 0 AND ${hasOpenPartition('event_seq')}
    ) AS is_first_success
  ), succeeded AS (
    INSERT INTO first_successes (
      event_seq, endpoint_seq, attempted_at, duration_ms, response_status, truncated, url, excerpt, body_shape
    )
    SELECT event, endpoint, attempted_at, duration, response, truncated, url, decode(excerpt, 'base64'), body_shape
    FROM closed WHERE is_first_success
  ), finished AS (
    INSERT INTO finished_deliveries (
      event_seq, endpoint_seq, serial, status, finished_at, response_status, last_error, failure_code, failure_details, body_shape,
      dead_reason, dead_letter_due_at, cancel_reason
    )
    SELECT event, endpoint, serial + 1, status, ended_at, response, error, code, details::json, body_shape,
      reason, CASE WHEN status = 'dead' THEN now() END, CASE WHEN code = 'transform.cancelled' THEN 'transform' END
    FROM closed WHERE NOT is_first_success
  ), of_retried AS (${storeAttempts('retried WHERE NOT own_fault')}), of_closed AS (${storeAttempts('closed WHERE NOT is_first_success')}
  ), counted AS (${countAttempts(`
    SELECT ${COUNTED_COLUMNS} FROM closed WHERE is_first_success OR ${isAmong('of_closed')}
    UNION ALL SELECT ${COUNTED_COLUMNS} FROM retried WHERE ${isAmong('of_retried')}`)})
  SELECT (SELECT count(*) FROM retried) + count(*),
    json_agg(json_build_object('endpoint', endpoint, 'key', encode(order_key, 'hex'))) FILTER (WHERE order_key IS NOT NULL)
  FROM closed`,
});
const RECORD_IN_ORDER = new OrderedWrite(RECORD_CURRENT, 'parked');

// An attempt is stored however late it comes, unless its delivery was erased. A success still counts if its
// endpoint was disabled while it was in flight.
const RECORD_LATE = new Routine({
  name: 'record_late_attempts',
  takes: RESULTS.types,
  joinsByKey: true,
  sql: `
  WITH ${RESULT}, revived AS (
    UPDATE finished_deliveries AS delivery SET
      serial = delivery.serial + 1, status = 'delivered', finished_at = ended_at, response_status = result.response,
      last_error = NULL, failure_code = NULL, failure_details = NULL, dead_reason = NULL, dead_letter_due_at = NULL
    FROM result
    WHERE event_seq = result.event AND endpoint_seq = result.endpoint AND delivery.serial = result.serial + 1
      AND (dead_reason = 'disabled') IS TRUE AND result.status = 'delivered'
  ), stored AS (${storeAttempts(`
    result WHERE NOT (own_fault AND stays_open) AND (SELECT true FROM deliveries WHERE event_seq = event AND endpoint_seq = endpoint LIMIT 1) AND (
      SELECT true FROM first_successes AS success
      WHERE event_seq = event AND endpoint_seq = endpoint AND success.attempted_at = result.attempted_at
    ) IS NULL`)}
  ) ${countAttempts(`SELECT DISTINCT ON (event, endpoint, started) ${COUNTED_COLUMNS} FROM result WHERE ${isAmong('stored')}`)}`,
});

/** Gives tickets for the ordered deliveries that these results released. They are parked, and due. */
export async function recordAttempts(db: EntityManager, results: AttemptResult[]): Promise<Ticket[]> {
  const ordered = results.filter(({ isOrdered }) => isOrdered).map(({ ticket }) => ticket.endpoint);
  const [current] = await RECORD_IN_ORDER.run(db, RESULTS.of(results), ordered);
  // A try that was made again at once decides nothing, but is on record like any other.
  const earlierTries = results.flatMap(({ attempt: { earlier }, ticket, isOrdered, eventId }): Recorded[] =>
    earlier
      ? [{ ticket, isOrdered, eventId, attempt: earlier, outcome: { status: 'waiting' }, isEarlierTry: true }]
      : [],
  );
  const late = current?.recorded === results.length ? earlierTries : [...results, ...earlierTries];
  if (late.length > 0) {
    await db.transaction(async (transaction) => {
      await excludeErasure(transaction);
      await RECORD_LATE.run(transaction, RESULTS.of(late));
    });
  }
  return current?.released ?? [];
}
