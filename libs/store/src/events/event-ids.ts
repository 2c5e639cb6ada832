// A unique index cannot span partitions, so `event_ids` keeps ids unique. Events from 0.1.0 have no row there, and
// are found by the index of `lasting_events`.
import type { EntityManager } from 'typeorm';
import { Parameters } from '../sql/parameters.js';
import { isInSight, type Sight } from './internal-events.js';

/** SQL for the `seq` of each event that has this id, in one tenant or in all. */
export function seqsWithId(id: string, tenant?: string): string {
  const isNamed = `id = ${id} ${tenant ? `AND tenant = ${tenant}` : ''}`;
  return `SELECT seq FROM event_ids WHERE ${isNamed} UNION SELECT seq FROM lasting_events WHERE ${isNamed}`;
}

/** SQL for the seq of a tenant's event, which is null if there is none. */
export function seqOfEvent(tenant: string, id: string): string {
  return `(${seqsWithId(id, tenant)} LIMIT 1)`;
}

/** SQL that frees the ids of some events. It looks each one up, where a join could read the whole table. */
export function freeIds(events: string): string {
  return `DELETE FROM event_ids WHERE ctid = ANY (ARRAY(
    SELECT (SELECT ctid FROM event_ids WHERE id = event.id AND tenant = event.tenant AND seq = event.seq) FROM ${events} AS event
  ))`;
}

/** The seqs of up to two events with this id, which is enough to tell whether it is ambiguous. */
export async function findEventSeqs(
  db: EntityManager,
  id: string,
  tenant?: string,
  sight: Sight = {},
): Promise<number[]> {
  const parameters = new Parameters();
  const named = seqsWithId(parameters.add(id), tenant === undefined ? undefined : parameters.add(tenant));
  const sql = `SELECT seq FROM (${named}) AS named
    WHERE (SELECT ${isInSight('events', sight)} FROM events WHERE seq = named.seq LIMIT 1) LIMIT 2`;
  return (await db.query<{ seq: number }[]>(sql, parameters.values)).map(({ seq }) => seq);
}
