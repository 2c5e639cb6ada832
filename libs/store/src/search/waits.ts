import type { EntityManager } from 'typeorm';
import type { Wait } from '#core';
import type { DeliveryKey } from '../transitions/open-deliveries.js';
import { IS_IN_LINE } from '../transitions/ordering.js';

export interface StoredWait extends Wait, DeliveryKey {
  /** For one that is blocked, the id of the event that is first in its line. */
  firstInLine: string | null;
}

const WAITS = `
  SELECT line.event, line.endpoint, state, coalesce(scheduled_for, nullif(due_at, 'infinity')) AS "dueAt", failure_code AS "failureCode",
    active, paused, breaker_opened_at IS NOT NULL AS "isBreakerOpen", rate_limit AS "rateLimit",
    (SELECT delivery_rate_limit FROM tenants WHERE id = endpoints.tenant) AS "tenantRateLimit",
    (destination_type = 'pull') IS TRUE AS "isPulled", is_unverified AS "isUnverified",
    (SELECT held_until FROM recent_results WHERE endpoint_seq = line.endpoint) AS "heldUntil",
    CASE WHEN state = 'blocked' THEN (
      SELECT id FROM events WHERE seq = (
        SELECT event_seq FROM open_deliveries WHERE ${IS_IN_LINE} ORDER BY order_place LIMIT 1
      )
    ) END AS "firstInLine"
  FROM json_to_recordset($1) AS wanted (event bigint, endpoint int), LATERAL (
    SELECT event_seq AS event, endpoint_seq AS endpoint, encode(order_key, 'hex') AS key, state, due_at, scheduled_for, failure_code
    FROM open_deliveries WHERE event_seq = wanted.event AND endpoint_seq = wanted.endpoint OFFSET 0
  ) AS line JOIN endpoints ON seq = line.endpoint`;

/** What these deliveries wait for. Those that have finished are left out. */
export async function readWaits(db: EntityManager, keys: DeliveryKey[]): Promise<StoredWait[]> {
  return keys.length === 0 ? [] : db.query(WAITS, [JSON.stringify(keys)]);
}
