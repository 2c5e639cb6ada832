import { EVENT_TYPE } from '../load/events.js';
import type { Rig } from './rig.js';
import { withoutIndexes } from './search/without-indexes.js';
import { SEEDED_SERIAL } from './seed-rows.js';

// Real seqs include the clock, so these come before them all. The series is in a select list, where it is
// not first written to a temporary file.
const HISTORY = `
  FROM (
    SELECT seq, now() - ($1::int - seq) * $2::interval AS at, 1 + seq % cardinality($3::int[]) AS turn
    FROM (SELECT generate_series(1, $1::int) AS seq) AS series
  ) AS history`;

const EVENTS = `
  INSERT INTO events (seq, accepted_at, tenant, id, type, body)
  SELECT seq, at, ($4::text[])[turn], 'evt_' || lpad(seq::text, 26, '0'), '${EVENT_TYPE}', '{}' ${HISTORY}`;
const DELIVERIES = `
  INSERT INTO deliveries (event_seq, endpoint_seq, serial, status, response_status, finished_at)
  SELECT seq, ($3::int[])[turn], ${SEEDED_SERIAL}, 'delivered', 200, at ${HISTORY}`;
const ATTEMPTS = `
  INSERT INTO attempts (event_seq, endpoint_seq, attempted_at, duration_ms, response_status, truncated, url)
  SELECT seq, ($3::int[])[turn], at, 1, 200, false, ($4::text[])[turn] ${HISTORY}`;

/** Gives the endpoints a history of delivered events, too recent for retention. `serve` must be stopped. */
export async function seedDelivered({ db, plan, settings }: Rig): Promise<void> {
  const { rows } = await db.query<{ seq: number; tenant: string; url: string }>(
    'SELECT seq, tenant, url FROM endpoints',
  );
  const gap = `${(settings.retentionMs / 2 / plan.events).toFixed(3)} ms`;
  const shared = [plan.events, gap, rows.map(({ seq }) => seq)];
  const fills: [table: string, sql: string, values: unknown[]][] = [
    ['events', EVENTS, [...shared, rows.map(({ tenant }) => tenant)]],
    ['deliveries', DELIVERIES, shared],
    ['attempts', ATTEMPTS, [...shared, rows.map(({ url }) => url)]],
  ];
  await Promise.all(
    fills.map(async ([table, sql, values]) => {
      await withoutIndexes(db, [table], async () => {
        await db.query(sql, values);
      });
      await db.query(`VACUUM ANALYZE ${table}`);
    }),
  );
  // Otherwise the next bursts would pay for writing the seed out.
  await db.query('CHECKPOINT');
}
