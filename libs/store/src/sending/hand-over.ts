import type { EntityManager } from 'typeorm';
import type { Ticket } from '#core';
import { parkDeliveries } from '../transitions/parking.js';

export interface RequestInFlight extends Ticket {
  since: Date;
  /** By when its attempt will have been stored, unless its process dies. */
  until: Date;
}

/** Lists each request, so that the endpoint's next owner does not repeat it, and parks it, so that it is not lost. */
export async function handOver(db: EntityManager, requests: RequestInFlight[]): Promise<void> {
  await db.query(
    `WITH expired AS (DELETE FROM handed_over WHERE until < $2)
     INSERT INTO handed_over (event_seq, endpoint_seq, since, until)
     SELECT * FROM json_to_recordset($1) AS request (event bigint, endpoint int, since timestamptz, until timestamptz)`,
    [JSON.stringify(requests), new Date()],
  );
  await parkDeliveries(db, requests);
}

/** For each endpoint, the events that its former owners still have in flight. */
export async function findHandedOver(db: EntityManager): Promise<Map<number, number[]>> {
  const rows = await db.query<{ endpoint: number; events: number[] }[]>(
    `SELECT endpoint_seq AS endpoint, json_agg(DISTINCT event_seq) AS events FROM handed_over AS request
     WHERE until > $1 AND (
       SELECT attempted_at FROM attempts
       WHERE event_seq = request.event_seq AND endpoint_seq = request.endpoint_seq AND attempted_at >= since LIMIT 1
     ) IS NULL
     GROUP BY endpoint_seq`,
    [new Date()],
  );
  return new Map(rows.map(({ endpoint, events }) => [endpoint, events]));
}
