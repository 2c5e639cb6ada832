import type { EntityManager } from 'typeorm';
import { seqOfEvent } from '../events/event-ids.js';

export interface EventName {
  tenant: string;
  id: string;
}

/** Whether each of these is the name of a stored event, in the same order. */
export async function areIdsTaken(db: EntityManager, events: EventName[]): Promise<boolean[]> {
  const rows = await db.query<{ isTaken: boolean }[]>(
    `SELECT ${seqOfEvent('wanted.tenant', 'wanted.id')} IS NOT NULL AS "isTaken"
     FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS wanted (tenant, id, position) ORDER BY position`,
    [events.map(({ tenant }) => tenant), events.map(({ id }) => id)],
  );
  return rows.map(({ isTaken }) => isTaken);
}
