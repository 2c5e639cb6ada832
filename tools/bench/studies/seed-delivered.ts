import { HOUR } from '#core';
import { EVENT_TYPE } from '../load/events.js';
import { PRESENT_LAYOUT, addPastPartitions, clockPartOfSeq } from './history.js';
import type { Rig } from './rig.js';
import { withoutIndexes } from './without-indexes.js';

/** Gives the endpoints a history of delivered events, too recent for retention. `serve` must be stopped. */
export async function seedDelivered(rig: Rig): Promise<void> {
  const { db, plan, settings } = rig;
  const spanMs = settings.retentionMs / 2;
  // The history ends before the study's own events begin.
  const since = Date.now() - HOUR - spanMs;
  const endpoints = await rig.number('SELECT count(*) FROM endpoints');
  // The series is in a select list, where it is not first written to a temporary file.
  const history = `
    SELECT place + ${clockPartOfSeq('at')} AS seq, place, at, endpoints.seq AS endpoint, tenant, url
    FROM (
      SELECT place, to_timestamp((${since} + place * ${spanMs / plan.events}::float8) / 1000) AS at
      FROM (SELECT generate_series(1, ${plan.events}) AS place) AS series
    ) AS timed
    JOIN endpoints ON endpoints.seq = 1 + place % ${endpoints}`;
  const inserts = PRESENT_LAYOUT.inserts({
    events: `
      SELECT seq, at, tenant, 'evt_' || lpad(place::text, 26, '0') AS id, '${EVENT_TYPE}' AS type, '{}' AS body
      FROM (${history}) AS history`,
    deliveries: `
      SELECT seq AS event_seq, endpoint AS endpoint_seq, 'delivered' AS status, 200 AS response_status, NULL AS last_error,
        NULL AS dead_reason, at AS finished_at, NULL::timestamptz AS due_at, 0 AS steps_used, 2 AS bytes,
        at AS attempted_at, 1 AS duration_ms, url
      FROM (${history}) AS history`,
  });

  await addPastPartitions(db, since, settings.retentionMs);
  await withoutIndexes(db, PRESENT_LAYOUT.largeTables, async () => {
    await Promise.all(inserts.map((insert) => db.query(insert)));
  });
  await db.query('VACUUM ANALYZE');
  // Otherwise the next bursts would pay for writing the seed out.
  await db.query('CHECKPOINT');
}
