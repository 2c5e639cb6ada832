// Every statement that writes a delivery is in this folder. A delivery has exactly one row at any time:
//
//   open_deliveries       while it is `pending` or `retrying`. Its `state` says what will get it sent.
//   first_successes       once its first attempt has delivered it. The row holds that attempt too.
//   finished_deliveries   once it is `dead`, `cancelled`, or `delivered` in any other way.
//
// The states of an open delivery:
//
//   ticketed   A ticket for it is in Kafka, on its endpoint's topic or a retry topic.
//   parked     Its lane pulls it from Postgres when it is due.
//   deferred   The same, after a long Retry-After or an internal error. Only a manual retry sends it early.
//   blocked    An earlier delivery with its key is still open. It is never due.
//   scheduled  Its event's `deliver_at`, kept in `scheduled_for`, is still to come. It is never due, and in no line.
//   fetched    A consumer of a pull endpoint has it, and must acknowledge it by `due_at`. Only `settle.ts` gives it a result.
//
// The column `parked` is true in all but the first. Each result raises `serial`, which makes older tickets stale.
import { TEST_ID_PREFIX, type DeadReason, type Ticket } from '#core';

export type DeliveryKey = Pick<Ticket, 'endpoint' | 'event'>;

/** The due time of a blocked or scheduled delivery. No lane pulls it, and the sweeper passes it by. */
export const NEVER = `'infinity'::timestamptz`;

/** SQL that makes a `Ticket` of a row of `open_deliveries`. */
export const TICKET_COLUMNS = 'endpoint_seq AS endpoint, event_seq AS event, serial, bytes';

/** The columns that say what an open delivery waits for. */
export const WAITING_COLUMNS = 'scheduled_for, order_key, order_place, state, due_at';

/**
 * SQL for those columns of a delivery that opens, from a row with its event's `deliver_at`, and a `key` and a `place` if
 * it joins a line. That one is blocked until `releaseNext`. `ready` is the state of one that waits for nothing.
 */
export function waitingValues(ready: 'ticketed' | 'parked', now: string): string {
  const isAhead = `deliver_at > ${now}`;
  return `
    CASE WHEN ${isAhead} THEN deliver_at END,
    CASE WHEN ${isAhead} THEN NULL ELSE key END, CASE WHEN ${isAhead} THEN NULL ELSE place END,
    CASE WHEN ${isAhead} THEN 'scheduled'::waiting_state WHEN key IS NULL THEN '${ready}' ELSE 'blocked' END,
    CASE WHEN ${isAhead} OR key IS NOT NULL THEN ${NEVER} ELSE ${now} END`;
}

/** SQL that makes the deliveries of new events. `made` has `event`, `endpoint`, `bytes`, `shape` and what `waitingValues` reads. */
export function openDeliveries(made: string, now: string): string {
  return `
    INSERT INTO open_deliveries (event_seq, endpoint_seq, bytes, body_shape, ${WAITING_COLUMNS})
    SELECT event, endpoint, bytes, shape, ${waitingValues('ticketed', now)}
    FROM (${made}) AS made`;
}

/** SQL that finishes the deliveries in `closed`, which end without an attempt. `ending` has SQL for each further column. */
export function finishClosed(ending: Record<string, string>): string {
  return `
    INSERT INTO finished_deliveries (
      event_seq, endpoint_seq, serial, finished_at, response_status, last_error, failure_code, failure_details, body_shape,
      ${Object.keys(ending).join(', ')}
    )
    SELECT event_seq, endpoint_seq, serial + 1, now(), response_status, last_error, failure_code, failure_details, body_shape,
      ${Object.values(ending).join(', ')}
    FROM closed`;
}

/** SQL for whether a row of `open_deliveries` that ends without an attempt is a dead letter. A test is not. */
export const CAN_BE_DEAD = `(SELECT starts_with(id, '${TEST_ID_PREFIX}') FROM events WHERE seq = event_seq LIMIT 1) IS NOT TRUE`;

/** The `ending` that makes dead letters of the rows with `is_dead`, and cancels the others. */
export function deadOrCancelled(reason: DeadReason): Record<string, string> {
  return {
    status: `CASE WHEN is_dead THEN 'dead' ELSE 'cancelled' END`,
    dead_reason: `CASE WHEN is_dead THEN '${reason}' END`,
    dead_letter_due_at: 'CASE WHEN is_dead THEN now() END',
  };
}

/** SQL to join to `endpoints`. Asking for the parked and the others in turn lets it use the index by due time. */
export function openDeliveriesOfEndpoint(limit: string): string {
  return `(VALUES (true), (false)) AS place (parked), LATERAL (
    SELECT event_seq, endpoint_seq FROM open_deliveries
    WHERE parked = place.parked AND endpoint_seq = endpoints.seq AND due_at IS NOT NULL
    ORDER BY due_at ${limit}
  ) AS open`;
}

export const HAS_OPEN_DELIVERY = `(SELECT count(*) > 0 FROM ${openDeliveriesOfEndpoint('LIMIT 1')})`;
