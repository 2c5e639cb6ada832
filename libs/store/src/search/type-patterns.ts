// Type patterns in SQL. These agree with `matchesType`.
import type { EntityManager } from 'typeorm';
import { matchesType, reachesOwnTypes } from '#core';
import { isInSight, type Sight } from '../events/internal-events.js';
import { Parameters } from '../sql/parameters.js';

/** Each costs one step in the index. */
const MOST_TYPES_READ = 1000;

/** Conditions on a row of `events`, for `Parameters.where`. What LIKE would take for a wildcard stays text. */
export function typeConditions(pattern: string | undefined): Record<string, string | undefined> {
  if (!pattern?.includes('*')) return { 'type = ?': pattern };
  return {
    'type LIKE ?': pattern.replace(/[\\%_]/g, '\\$&').replaceAll('*', '%'),
    'type NOT LIKE ?': reachesOwnTypes(pattern) ? undefined : 'hookline.%',
  };
}

/** The types that events may have and that fit the pattern. Undefined if there are too many to go through. */
export async function typesFitting(db: EntityManager, pattern: string): Promise<string[] | undefined> {
  const star = pattern.indexOf('*');
  if (star < 0) return [pattern];
  const prefix = pattern.slice(0, star);
  // It skips from one type to the next in the index. Types are ASCII, so all of their characters sort before DEL.
  const rows = await db.query<{ type: string }[]>(
    `WITH RECURSIVE types (type) AS (
       (SELECT type FROM events WHERE type >= $1 AND type < $2 ORDER BY type LIMIT 1)
       UNION ALL
       SELECT next.type FROM types,
         LATERAL (SELECT type FROM events WHERE type > types.type AND type < $2 ORDER BY type LIMIT 1) AS next
     )
     SELECT type FROM types LIMIT ${MOST_TYPES_READ + 1}`,
    [prefix, `${prefix}\x7f`],
  );
  if (rows.length > MOST_TYPES_READ) return undefined;
  return rows.map(({ type }) => type).filter((type) => matchesType(pattern, type));
}

export async function hasEventOfType(
  db: EntityManager,
  pattern: string,
  { tenant, ...sight }: Sight & { tenant?: string },
): Promise<boolean> {
  const parameters = new Parameters();
  const where = parameters.where({
    'type = ANY (?)': (await typesFitting(db, pattern)) ?? [],
    'tenant = ?': tenant,
  });
  const sql = `SELECT FROM events WHERE ${where} AND ${isInSight('events', sight)} LIMIT 1`;
  return (await db.query<unknown[]>(sql, parameters.values)).length > 0;
}
