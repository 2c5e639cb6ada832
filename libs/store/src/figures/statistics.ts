import { Raw, type EntityManager, type FindOperator } from 'typeorm';
import { DURATION_BOUNDS_MS } from '#core';
import { HAS_FLOORS } from '../upkeep/floors.js';

export interface Tally {
  /** Of attempts. Those that made their delivery `dead` count as `failed` too. */
  delivered: number;
  failed: number;
  dead: number;
  durationMs: number;
  /** How many attempts fell in each of `DURATION_BOUNDS_MS`. */
  durations: number[];
}

const SUMS = `sum(delivered)::bigint AS delivered, sum(failed)::bigint AS failed, sum(dead)::bigint AS dead,
  sum("durationMs")::bigint AS "durationMs", ARRAY[${DURATION_BOUNDS_MS.map((_, index) => `sum(durations[${index + 1}])`).join()}]::bigint[] AS durations`;

// While an old snapshot is held, each update of a row reads all its earlier versions. So a new row begins every 15 s.
const PART = `CASE WHEN ${HAS_FLOORS} THEN extract(epoch FROM now())::bigint / 15 ELSE 0 END`;

const attemptsWhere = (condition: string): string => `coalesce(sum(attempts) FILTER (WHERE ${condition}), 0)`;

/** SQL that sums rows of `attemptsIn` as `delivered` and `failed`. */
export const OUTCOME_SUMS = `${attemptsWhere(`outcome = 'delivered'`)} AS delivered, ${attemptsWhere(`outcome <> 'delivered'`)} AS failed`;

/**
 * SQL that adds rows of `attemptsIn` to the minute and the hour of each endpoint, of its tenant and of the whole
 * installation. An erased endpoint, which has no URL, counts only for the installation.
 */
export function addStatistics(attempts: string): string {
  return `
    INSERT INTO statistics (scope, step, at, delivered, failed, dead, duration_ms, durations, part)
    SELECT scope, step, date_trunc(step, to_timestamp(minute * 60::float8), 'UTC'), ${SUMS}, ${PART}
    FROM (
      SELECT endpoint, minute, ${OUTCOME_SUMS}, ${attemptsWhere(`outcome = 'dead'`)} AS dead, sum(duration_ms) AS "durationMs",
        ARRAY[${DURATION_BOUNDS_MS.map((_, index) => attemptsWhere(`range = ${index}`)).join()}] AS durations
      FROM ${attempts} GROUP BY 1, 2
    ) AS tally LEFT JOIN endpoints ON seq = endpoint AND url <> '',
      unnest(ARRAY['webhook:' || id, 'tenant:' || tenant, 'all']) AS scope, unnest('{minute,hour}'::text[]) AS step
    WHERE scope IS NOT NULL
    GROUP BY 1, 2, 3 ORDER BY 1, 2, 3
    ON CONFLICT (scope, step, at, part) DO UPDATE SET
      delivered = statistics.delivered + excluded.delivered,
      failed = statistics.failed + excluded.failed,
      dead = statistics.dead + excluded.dead,
      duration_ms = statistics.duration_ms + excluded.duration_ms,
      durations = ARRAY(SELECT before + added FROM unnest(statistics.durations, excluded.durations) AS pair (before, added))`;
}

export interface StatisticsQuery {
  webhookId?: string;
  tenant?: string;
  step: 'minute' | 'hour' | 'day';
  since: Date;
  until: Date;
}

export function scopeOf({ webhookId, tenant }: Pick<StatisticsQuery, 'webhookId' | 'tenant'>): string {
  if (webhookId) return `webhook:${webhookId}`;
  return tenant === undefined ? 'all' : `tenant:${tenant}`;
}

/** Days are made of hours. */
export function storedStepOf({ step }: Pick<StatisticsQuery, 'step'>): string {
  return step === 'minute' ? step : 'hour';
}

export type StepTally = Tally & { scope: string; at: Date };

/** Only the steps in which something was attempted. */
export function readStatistics(
  db: EntityManager,
  scopes: string[],
  { step, since, until }: Pick<StatisticsQuery, 'step' | 'since' | 'until'>,
): Promise<StepTally[]> {
  return db.query(
    `SELECT scope, at, delivered, failed, dead, "durationMs", to_json(durations) AS durations FROM (
       SELECT scope, date_trunc($3, at, 'UTC') AS at, ${SUMS} FROM (
         SELECT *, duration_ms AS "durationMs" FROM statistics WHERE scope = ANY ($1) AND step = $2 AND at >= $4 AND at < $5
       ) AS stored GROUP BY 1, 2
     ) AS summed`,
    [scopes, storedStepOf({ step }), step, since, until],
  );
}

/** A condition on an endpoint's id: over this hour and the last, less than this share of its attempts succeeded. */
export function succeedingBelow(share: number): FindOperator<string> {
  return Raw(
    (id) => `'webhook:' || ${id} IN (
      SELECT scope FROM statistics WHERE step = 'hour' AND at > now() - interval '2 hours'
      GROUP BY scope HAVING sum(delivered) < CAST(:share AS numeric) * sum(delivered + failed)
    )`,
    { share },
  ) as FindOperator<string>;
}
