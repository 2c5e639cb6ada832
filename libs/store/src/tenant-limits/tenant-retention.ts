// A tenant's own retention walks through its events once, and `retention_walks` has how far it has come. An event that
// it must pass over goes into `retained_events`, and is looked at again when it could first be due.
import type { EntityManager } from 'typeorm';
import { emptyEvents } from '../events/erasure.js';
import { lockErasure } from '../sql/locks.js';

const DELIVERIES_PER_EVENT = 10;

/** An event that is still being stored can have a lower seq than a visible one, so the walk stays this far behind. */
const SETTLED = `now() - interval '5 seconds'`;

/** The next three SQL fragments read a row of `tenants`. */
const CUTOFF = `now() - retention::interval`;
const nextEvents = (limit: string): string => `
  SELECT seq, tenant = tenants.id AND accepted_at < least(${CUTOFF}, ${SETTLED}) AS "isOld" FROM events
  WHERE tenant <= tenants.id
    AND (tenant, seq) > (tenants.id, coalesce((SELECT last_seq FROM retention_walks WHERE tenant = tenants.id), 0))
  ORDER BY tenant, seq LIMIT ${limit}`;
const dueAgain = (limit: string): string => `
  SELECT event_seq AS seq FROM retained_events WHERE tenant = tenants.id AND needed_at < ${CUTOFF}
  ORDER BY needed_at LIMIT ${limit}`;

/** Whether a delivery keeps its event however old it is. A discard can be undone for the installation's retention. */
const KEEPS_EVENT = `finished_at IS NULL OR dead_letter_due_at IS NOT NULL OR (
  (status = 'dead' OR cancel_reason = 'discarded') AND (SELECT deleted_at IS NULL FROM endpoints WHERE seq = endpoint_seq)
)`;

/**
 * An event that is needed now cannot be due for one more retention. If that is very short, an old one is left for
 * longer, or a large backlog would be gone through without a pause.
 */
const STILL_NEEDED = `greatest(now(), cutoff + least((now() - accepted_at) / 10, interval '1 hour'))`;

/** Notes which of the events `$2` are still needed, and gives the others that have yet to be erased. */
const RETAIN_OR_EXPIRE = `
  WITH looked_at AS (
    SELECT event.seq, cutoff, greatest(
      accepted_at,
      (SELECT ${STILL_NEEDED} FROM pending_fan_outs WHERE event_seq = event.seq),
      (SELECT max(CASE WHEN ${KEEPS_EVENT} THEN ${STILL_NEEDED} ELSE finished_at END) FROM deliveries WHERE event_seq = event.seq)
    ) AS needed_at
    FROM (SELECT ${CUTOFF} AS cutoff FROM tenants WHERE id = $1) AS own, unnest($2::bigint[]) AS event (seq),
      LATERAL (SELECT accepted_at FROM events WHERE seq = event.seq AND erased_at IS NULL LIMIT 1) AS stored
  ), retained AS (
    INSERT INTO retained_events (event_seq, tenant, needed_at) SELECT seq, $1, needed_at FROM looked_at WHERE needed_at >= cutoff
    ON CONFLICT (event_seq) DO UPDATE SET needed_at = excluded.needed_at RETURNING event_seq
  ), released AS (
    DELETE FROM retained_events WHERE event_seq = ANY ($2) AND event_seq NOT IN (TABLE retained)
  )
  SELECT seq FROM looked_at WHERE needed_at < cutoff`;

/** Those of these tenants whose retention has events to look at. */
export async function tenantsWithOldEvents(db: EntityManager, tenants: string[]): Promise<string[]> {
  const rows = await db.query<{ id: string }[]>(
    `SELECT id FROM tenants WHERE id = ANY ($1) AND retention IS NOT NULL
       AND ((SELECT "isOld" FROM (${nextEvents('1')}) AS next) OR (${dueAgain('1')}) IS NOT NULL)`,
    [tenants],
  );
  return rows.map(({ id }) => id);
}

/**
 * Takes one step of a tenant's retention, with up to `limit` new events and as many that were passed over. It takes
 * fewer if the tenant has many endpoints. Gives how many it erased.
 */
export function eraseOldEvents(db: EntityManager, tenant: string, limit: number): Promise<number> {
  return db.transaction(async (transaction) => {
    // The whole step goes by one retention, and none goes by a retention that has been changed.
    await transaction.query(`SELECT FROM tenants WHERE id = $1 FOR SHARE`, [tenant]);
    // No delivery is reopened between the look and the erasure, and no other process takes the same step.
    await lockErasure(transaction);
    const [{ endpoints }] = await transaction.query<[{ endpoints: number }]>(
      `SELECT count(*) AS endpoints FROM endpoints WHERE tenant = $1`,
      [tenant],
    );
    const most = Math.ceil(limit / Math.max(endpoints / DELIVERIES_PER_EVENT, 1));
    const find = <Row>(events: string): Promise<Row[]> =>
      transaction.query(
        `SELECT found.* FROM tenants, LATERAL (${events}) AS found WHERE id = $1 AND retention IS NOT NULL ORDER BY seq`,
        [tenant, most],
      );

    const next = await find<{ seq: number; isOld: boolean }>(nextEvents('$2'));
    const firstYoung = next.findIndex(({ isOld }) => !isOld);
    const walked = firstYoung < 0 ? next : next.slice(0, firstYoung);
    const events = [...(await find<{ seq: number }>(dueAgain('$2'))), ...walked].map(({ seq }) => seq);
    if (events.length === 0) return 0;
    const expired = await transaction.query<{ seq: number }[]>(RETAIN_OR_EXPIRE, [tenant, events]);
    if (expired.length > 0) {
      await emptyEvents(
        transaction,
        expired.map(({ seq }) => seq),
      );
    }

    const last = walked.at(-1);
    if (last) {
      await transaction.query(
        `INSERT INTO retention_walks (tenant, last_seq) VALUES ($1, $2) ON CONFLICT (tenant) DO UPDATE SET last_seq = $2`,
        [tenant, last.seq],
      );
    }
    return expired.length;
  });
}
