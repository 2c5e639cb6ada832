import type { EntityManager } from 'typeorm';
import type { NoticeKind, StoredHealth } from '#core';
import type { DisabledReason, Endpoint } from '../entities/endpoint.js';
import { changeEndpoints } from '../endpoints/endpoints.js';
import { addNotices } from '../endpoints/notices.js';

export interface HealthReport extends StoredHealth {
  seq: number;
  /** The report is ignored if the endpoint's health epoch has risen since, as when its URL changes. */
  healthEpoch: number;
  disabledReason?: DisabledReason;
  /** The notice to publish, unless the endpoint's last notice said the same. */
  news?: 'failing' | 'recovered';
  lastError?: string | null;
}

/** At most one report for each endpoint. Gives the endpoints that changed. */
export function saveHealth(
  db: EntityManager,
  reports: HealthReport[],
): Promise<Pick<Endpoint, 'seq' | 'id' | 'tenant' | 'disabledReason'>[]> {
  return changeEndpoints(db, async (transaction) => {
    const [changed] = await transaction.query<[(Endpoint & HealthReport & { notice: NoticeKind | null })[]]>(
      `WITH report AS (
         SELECT report.*, CASE
           WHEN "disabledReason" IS NOT NULL THEN 'disabled'
           WHEN (news = 'failing') <> is_announced_failing THEN news
         END AS notice
         FROM json_to_recordset($1) AS report (
           seq int, "healthEpoch" int, "failingSince" timestamptz, "breakerOpenedAt" timestamptz,
           "disabledReason" text, news text, "lastError" text
         ) JOIN endpoints USING (seq)
       )
       UPDATE endpoints SET
         failing_since = "failingSince",
         breaker_opened_at = "breakerOpenedAt",
         active = "disabledReason" IS NULL,
         disabled_reason = "disabledReason",
         is_announced_failing = coalesce(notice <> 'recovered', is_announced_failing),
         updated_at = CASE WHEN "disabledReason" IS NULL THEN updated_at ELSE now() END
       FROM report
       WHERE endpoints.seq = report.seq AND health_epoch = "healthEpoch" AND active
       RETURNING id, tenant, report.*`,
      [JSON.stringify(reports)],
    );
    await addNotices(
      transaction,
      changed.flatMap(({ seq, notice, lastError, failingSince }) =>
        notice ? { endpoint: seq, kind: notice, lastError, since: failingSince } : [],
      ),
    );
    return changed;
  });
}
