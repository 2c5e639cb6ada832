// An endpoint's condition is read from its latest attempts, so that it is true within seconds. They are kept apart from
// `endpoints`, where every write takes a lock and makes each process read the endpoint again.
import type { EntityManager } from 'typeorm';

export const CONDITIONS = ['healthy', 'unreliable', 'failing', 'unverified', 'paused', 'disabled'] as const;
export type Condition = (typeof CONDITIONS)[number];

export const RESULTS_KEPT = 30;

export interface RecentResults {
  seq: number;
  /** Results from before an endpoint's fresh start, as when its URL changes, say nothing about it. */
  healthEpoch: number;
  /** A letter for each attempt, oldest first: `s` for a success and `f` for a failure. */
  results: string;
  /** Until when the receiver asked to be sent nothing. */
  heldUntil?: Date;
}

/** The last three attempts failed, or all of them if there were fewer. */
const IS_FAILING = `results ~ '(^f+|fff)$'`;

/** Failures keep coming back. One outage that has ended is a single run of them, however long it was. */
const IS_UNRELIABLE = `results ~ 'fs+f+s+f' AND right(results, 10) ~ 'f' AND failed_at > now() - interval '10 minutes'`;

/** SQL for the condition of a row of `endpoints`. This is the only place that decides it. */
export const conditionOf = (endpoint: string): string => `
  CASE
    WHEN NOT ${endpoint}.active THEN 'disabled'
    WHEN ${endpoint}.paused THEN 'paused'
    WHEN ${endpoint}.is_unverified THEN 'unverified'
    WHEN ${endpoint}.failing_since IS NOT NULL THEN 'failing'
    ELSE coalesce((
      SELECT CASE WHEN ${IS_FAILING} THEN 'failing' WHEN ${IS_UNRELIABLE} THEN 'unreliable' END
      FROM recent_results WHERE endpoint_seq = ${endpoint}.seq AND health_epoch = ${endpoint}.health_epoch
    ), 'healthy')
  END`;

export async function countConditions(db: EntityManager): Promise<Record<Condition, number>> {
  const [{ counts }] = await db.query<[{ counts: Record<Condition, number> }]>(
    `SELECT json_object_agg(condition, coalesce(count, 0)) AS counts FROM unnest($1::text[]) AS condition LEFT JOIN (
       SELECT ${conditionOf('endpoints')} AS condition, count(*) FROM endpoints WHERE deleted_at IS NULL GROUP BY 1
     ) AS counted USING (condition)`,
    [CONDITIONS],
  );
  return counts;
}

/** At most one for each endpoint. A row that would not change is not written, so steady success costs only a read. */
export async function addRecentResults(db: EntityManager, added: RecentResults[]): Promise<void> {
  await db.query(
    `INSERT INTO recent_results (endpoint_seq, health_epoch, results, failed_at, held_until)
     SELECT seq, "healthEpoch", merged, CASE WHEN added.results ~ 'f' THEN now() ELSE failed_at END,
       greatest("heldUntil", held_until)
     FROM json_to_recordset($1) AS added (seq int, "healthEpoch" int, results text, "heldUntil" timestamptz)
       LEFT JOIN recent_results AS stored ON endpoint_seq = seq,
       right(concat(CASE WHEN health_epoch = "healthEpoch" THEN stored.results END, added.results), ${RESULTS_KEPT}) AS merged
     WHERE "healthEpoch" >= coalesce(health_epoch, 0)
       AND ((merged, "healthEpoch") IS DISTINCT FROM (stored.results, health_epoch) OR merged ~ 'fs' OR "heldUntil" IS NOT NULL)
     ORDER BY seq
     ON CONFLICT (endpoint_seq) DO UPDATE SET
       health_epoch = excluded.health_epoch, results = excluded.results, failed_at = excluded.failed_at,
       held_until = excluded.held_until`,
    [JSON.stringify(added)],
  );
}
