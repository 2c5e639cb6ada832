import type { EntityManager } from 'typeorm';
import type { DeadReason } from '#core';
import { Parameters } from '../parameters.js';
import { deliveryTest, type DeliveryTerms } from './search-deliveries.js';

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
}

/** The commonest causes first. It reads one index, and no rows. */
export function deadLetterCauses(
  db: EntityManager,
  { tenant, endpoint, finishedSince, finishedUntil }: DeliveryTerms,
  limit: number,
): Promise<Cause[]> {
  const parameters = new Parameters();
  const owners = parameters.where({ 'tenant = ?': tenant, 'seq = ?': endpoint });
  return db.query(
    `SELECT dead_reason AS reason, response_status AS "responseStatus", last_error AS "lastError",
       sum(count)::bigint AS count, count(*) AS endpoints, min(first_at) AS "firstAt", max(last_at) AS "lastAt",
       (sum(sum(count)) OVER ())::bigint AS total
     FROM (
       SELECT endpoint_seq, dead_reason, response_status, last_error,
         count(*), min(finished_at) AS first_at, max(finished_at) AS last_at
       FROM (
         SELECT endpoint_seq, dead_reason, response_status, last_error, finished_at FROM deliveries
         WHERE status = 'dead' AND ${deliveryTest(parameters, { finishedSince, finishedUntil })}
           ${owners === 'true' ? '' : `AND endpoint_seq = ANY (ARRAY(SELECT seq FROM endpoints WHERE ${owners}))`}
           AND endpoint_seq NOT IN (SELECT seq FROM endpoints WHERE NOT active AND deleted_at IS NOT NULL)
         LIMIT ${MOST_DEAD_LETTERS_GROUPED}
       ) AS dead
       GROUP BY 1, 2, 3, 4
     ) AS by_endpoint
     GROUP BY 1, 2, 3 ORDER BY 4 DESC, 3 LIMIT ${limit}`,
    parameters.values,
  );
}
