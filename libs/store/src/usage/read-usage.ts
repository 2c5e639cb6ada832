import type { EntityManager } from 'typeorm';
import { USAGE_SUMS, usageIn } from './pending-counts.js';

export interface TenantUsage {
  tenant: string;
  events: number;
  deliveries: number;
  attempts: number;
  bytes: number;
}

export interface MonthOfUsage {
  /** By tenant, without those that used nothing. */
  tenants: TenantUsage[];
  isClosed: boolean;
  /** Null if the installation has counted from its start. */
  countedSince: Date | null;
}

// One statement, so that it sees each count either before or after its fold.
const READ = `
  SELECT $1::date < first_open_month AS "isClosed", counted_since AS "countedSince", (
    SELECT coalesce(json_agg(sums ORDER BY tenant), '[]') FROM (
      SELECT tenant, ${USAGE_SUMS} FROM (
        SELECT month, tenant, events, deliveries, attempts, bytes FROM monthly_usage
        UNION ALL SELECT * FROM (${usageIn('pending_counts')}) AS pending WHERE $1::date >= first_open_month
      ) AS used
      WHERE month = $1::date AND ($2::text IS NULL OR tenant = $2) GROUP BY tenant
    ) AS sums
  ) AS tenants
  FROM usage_period`;

/** All that has been committed in a month, such as `2027-01`. */
export async function readUsage(db: EntityManager, month: string, tenant?: string): Promise<MonthOfUsage> {
  const [usage] = await db.query<[MonthOfUsage]>(READ, [`${month}-01`, tenant]);
  return usage;
}
