import type { EntityManager } from 'typeorm';
import type { DeadReason } from '#core';
import { Parameters } from '../sql/parameters.js';
import { inIndexOrder, leadingColumnIs } from './index-order.js';
import { deliveryTest, ownersOf, type DeliveryTerms } from './search-deliveries.js';

export const MOST_DEAD_LETTERS_GROUPED = 200_000;

export interface Cause {
  reason: DeadReason;
  responseStatus: number | null;
  lastError: string | null;
  count: number;
  endpoints: number;
  firstAt: Date;
  lastAt: Date;
  /** Over all causes, including those past the limit. */
  total: number;
  causeCount: number;
}

/** The commonest causes first. Being disabled is one cause, whatever came before it. It reads one index, and no rows. */
export async function deadLetterCauses(
  db: EntityManager,
  terms: DeliveryTerms,
  limit: number,
): Promise<Cause[]> {
  const { finishedSince, finishedUntil, responseStatus } = terms;
  const owners = await ownersOf(db, terms);
  const parameters = new Parameters();
  const [dead, order] = owners
    ? [`endpoint_seq = ANY (${parameters.add(owners)}) AND status = 'dead'`, 'endpoint_seq']
    : [leadingColumnIs('status', `'dead'`, 'text'), 'status'];
  const sql = `
    WITH dead AS (
      SELECT endpoint_seq, dead_reason, finished_at,
        CASE WHEN dead_reason <> 'disabled' THEN response_status END AS response_status,
        CASE WHEN dead_reason <> 'disabled' THEN last_error END AS last_error
      FROM finished_deliveries
      WHERE ${dead} AND ${deliveryTest(parameters, { finishedSince, finishedUntil, responseStatus, isReplayable: true })}
      ORDER BY ${order} LIMIT ${MOST_DEAD_LETTERS_GROUPED}
    ), by_endpoint AS (
      SELECT dead_reason, response_status, last_error, count(*), min(finished_at) AS first_at, max(finished_at) AS last_at
      FROM dead GROUP BY 1, 2, 3, endpoint_seq
    )
    SELECT dead_reason AS reason, response_status AS "responseStatus", last_error AS "lastError",
      sum(count)::bigint AS count, count(*) AS endpoints, min(first_at) AS "firstAt", max(last_at) AS "lastAt",
      (sum(sum(count)) OVER ())::bigint AS total, count(*) OVER () AS "causeCount"
    FROM by_endpoint GROUP BY 1, 2, 3 ORDER BY 4 DESC, 3, 1, 2 LIMIT ${limit}`;
  return inIndexOrder(db, (transaction) => transaction.query<Cause[]>(sql, parameters.values));
}
