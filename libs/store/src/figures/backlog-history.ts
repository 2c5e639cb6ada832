import type { EntityManager } from 'typeorm';
import { countOpen, endpointsWithBacklog } from './endpoint-counts.js';
import { ownersOf } from '../search/search-deliveries.js';
import { scopeOf, storedStepOf, type StatisticsQuery } from './statistics.js';

// The installation's row is written even at zero, which tells an idle step from one that nobody sampled.
const RAISE_PEAKS = `
  WITH sample AS (
    SELECT scope, sum(backlog) AS backlog FROM (
      SELECT unnest(ARRAY['webhook:' || id, 'tenant:' || tenant, 'all']) AS scope, backlog
      FROM unnest($1::int[], $2::int[]) AS counted (seq, backlog) JOIN endpoints USING (seq) WHERE deleted_at IS NULL
      UNION ALL SELECT 'all', 0
    ) AS shares GROUP BY scope
  )
  INSERT INTO backlog_peaks (scope, step, at, backlog)
  SELECT scope, step, start, backlog
  FROM sample, unnest('{minute,hour}'::text[]) AS step, date_trunc(step, now(), 'UTC') AS start
  WHERE backlog > coalesce((
    SELECT backlog FROM backlog_peaks AS peak WHERE (peak.scope, peak.step, peak.at) = (sample.scope, step.step, start)
  ), -1)
  ORDER BY 1, 2
  ON CONFLICT (scope, step, at) DO UPDATE SET backlog = greatest(backlog_peaks.backlog, excluded.backlog)`;

/** Notes the backlog of each endpoint, its tenant and the installation, unless a process has within `gapMs`. */
export async function sampleBacklog(db: EntityManager, gapMs: number): Promise<void> {
  const [, claimed] = await db.query<[unknown, number]>(
    `UPDATE backlog_sampling SET last_at = now() WHERE abs(extract(epoch FROM now() - last_at)) * 1000 >= $1`,
    [gapMs],
  );
  if (claimed === 0) return;
  const counts = await countOpen(db, await endpointsWithBacklog(db));
  await db.query(RAISE_PEAKS, [[...counts.keys()], [...counts.values()]]);
}

/** Only the steps in which a sample was taken. */
export function readBacklogPeaks(
  db: EntityManager,
  query: StatisticsQuery,
): Promise<{ at: Date; backlog: number }[]> {
  return db.query(
    `SELECT date_trunc($3, at, 'UTC') AS at, max(CASE WHEN scope = $1 THEN backlog ELSE 0 END) AS backlog
     FROM backlog_peaks WHERE scope IN ($1, 'all') AND step = $2 AND at >= $4 AND at < $5 GROUP BY 1`,
    [scopeOf(query), storedStepOf(query), query.step, query.since, query.until],
  );
}

/** The open deliveries of an endpoint, a tenant or all. */
export async function readPresentBacklog(
  db: EntityManager,
  owners: { endpoint?: number; tenant?: string },
): Promise<number> {
  const counts = await countOpen(db, (await ownersOf(db, owners)) ?? (await endpointsWithBacklog(db)));
  return [...counts.values()].reduce((sum, count) => sum + count, 0);
}
