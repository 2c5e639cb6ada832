import { DAY } from '#core';
import type { Figures, Rig } from './rig.js';
import { seedRows } from './seed-rows.js';

const POLL_MS = 1000;
const MIB = 2 ** 20;

const TABLES_WITH_ROWS = `SELECT ${['events', 'event_ids', 'deliveries', 'attempts'].map((table) => `EXISTS (SELECT FROM ${table})::int`).join(' + ')}`;

/**
 * Counts the WAL that retention and the following vacuum write. Each starts after a checkpoint, and so pays for
 * a full copy of every page that it changes, as it would in use.
 */
export async function expiry(rig: Rig): Promise<Figures> {
  const { events } = rig.plan;
  const cohort = await rig.register({ capacity: events });
  const walPosition = (): Promise<number> => rig.number(`SELECT pg_current_wal_insert_lsn() - '0/0'`);

  let start = 0;
  await rig.whileStopped(async () => {
    await seedRows(rig, cohort, {
      range: cohort.reserve(events),
      at: Date.now() - rig.settings.retentionMs - 7 * DAY,
    });
    await rig.db.query('VACUUM (FREEZE, ANALYZE)');
    await rig.db.query('CHECKPOINT');
    start = await walPosition();
  });
  await rig.waitFor(
    'everything to be removed',
    async () => (await rig.number(TABLES_WITH_ROWS)) === 0,
    POLL_MS,
  );
  const removed = await walPosition();
  await rig.db.query('CHECKPOINT');
  await rig.db.query('VACUUM');
  const vacuumed = await walPosition();

  return {
    'Deliveries expired': events,
    'WAL of the removal, MiB': (removed - start) / MIB,
    'WAL of the vacuum, MiB': (vacuumed - removed) / MIB,
    'WAL bytes for each delivery': Math.round((vacuumed - start) / events),
  };
}
