// An event is internal while its type is, and for good if its type was when the event was accepted. `internal_periods`
// has the revisions between which a type was internal, and the period that has no end is the present one.
import type { EntityManager } from 'typeorm';
import type { Visibility } from '../entities/event-type.js';

/** Whose view a lookup takes. */
export interface Sight {
  /** Leaves out what is internal, as every lookup for a tenant must. */
  publicOnly?: boolean;
}

/** SQL for whether an event is internal. `event` names a row that has its `type` and `revision`. */
export function isInternal(event: string): string {
  // The first test is made in memory, and spares the events of all other types a lookup.
  return `(${event}.type = ANY (ARRAY(SELECT type FROM internal_periods)) AND (
    SELECT true FROM internal_periods AS period WHERE period.type = ${event}.type
      AND (end_revision IS NULL OR (${event}.revision >= first_revision AND ${event}.revision < end_revision))
    LIMIT 1
  ) IS TRUE)`;
}

/** SQL for whether a lookup may give an event. */
export function isInSight(event: string, { publicOnly }: Sight): string {
  return publicOnly ? `NOT ${isInternal(event)}` : 'true';
}

export async function isInternalEvent(db: EntityManager, seq: number): Promise<boolean> {
  const sql = `SELECT FROM events WHERE seq = $1 AND ${isInternal('events')}`;
  return (await db.query<unknown[]>(sql, [seq])).length > 0;
}

/** No revision lies between this and the one that the change under way will get. */
const NEXT_REVISION = '(SELECT max(revision) + 1 FROM endpoint_changes)';

/** Starts or ends a type's period, if that is a change. Call it within `changeEndpoints`. */
export async function recordVisibility(
  transaction: EntityManager,
  type: string,
  visibility: Visibility,
): Promise<void> {
  const isPresent = 'type = $1 AND end_revision IS NULL';
  await transaction.query(
    visibility === 'internal'
      ? `INSERT INTO internal_periods (type, first_revision, withdraw_before)
         SELECT $1::text, ${NEXT_REVISION}, ${Number.MAX_SAFE_INTEGER}
         WHERE NOT EXISTS (SELECT FROM internal_periods WHERE ${isPresent})`
      : `UPDATE internal_periods SET end_revision = ${NEXT_REVISION}, withdraw_before = NULL WHERE ${isPresent}`,
    [type],
  );
}

/** For each type that has ever been internal, the revision from which it is public. Infinity if it is not. */
export async function publicFromRevisions(db: EntityManager): Promise<Map<string, number>> {
  const periods = await db.query<{ type: string; end: number | null }[]>(
    'SELECT type, end_revision AS end FROM internal_periods ORDER BY first_revision',
  );
  return new Map(periods.map(({ type, end }) => [type, end ?? Infinity]));
}
