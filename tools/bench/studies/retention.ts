import { DAY, SECOND } from '#core';
import { warmUpEvents } from '../scenarios.js';
import type { Figures, Rig } from './rig.js';
import { seedRows } from './seed-rows.js';

const POLL_MS = 100;
/** An event, its delivery and its attempt. */
const ROWS_PER_EVENT = 3;

const EXPIRED_EVENTS = `
  SELECT count(*) FROM events WHERE accepted_at < $1 AND NOT EXISTS (
    SELECT FROM deliveries WHERE event_seq = seq AND (finished_at IS NULL OR finished_at >= $1)
  )`;

export async function removeAged(rig: Rig): Promise<Figures> {
  const { events } = rig.plan;
  const cohort = await rig.register({ capacity: events });
  const at = Date.now() - rig.settings.retentionMs - DAY;
  const { firstSeq } = await seedRows(rig, cohort, { range: cohort.reserve(events), at });

  // The clock starts at the last look that found everything, which leaves out the wait for a pass to begin.
  const seededAt = performance.now();
  let start = seededAt;
  const hasBegun = async (): Promise<boolean> => {
    const now = performance.now();
    const isWhole = (await oldestSeq(rig)) === firstSeq;
    if (isWhole) start = now;
    return !isWhole;
  };
  if (await rig.waitFor('removal to begin', hasBegun, POLL_MS)) await waitUntilEmpty(rig);
  const seconds = (performance.now() - start) / SECOND;

  const rowsLeft = await rig.countRows();
  const rowsPerSecond = (events * ROWS_PER_EVENT - rowsLeft) / seconds;
  return {
    'Events removed a second': Math.round(rowsPerSecond / ROWS_PER_EVENT),
    'Rows removed a second': Math.round(rowsPerSecond),
    'Until removal began, s': (start - seededAt) / SECOND,
    'Removal, s': seconds,
    'Rows left': rowsLeft,
  };
}

export async function removeDuringBurst(rig: Rig): Promise<Figures> {
  const { events } = rig.plan;
  const warmUp = warmUpEvents(rig.plan);
  const cohort = await rig.register({ capacity: warmUp + events });
  await rig.settle();
  await rig.measure('warm-up', cohort, warmUp);
  const burst = await rig.measure('burst', cohort, events);

  const endedAt = performance.now();
  const [expired, stored] = await Promise.all([
    rig.number(EXPIRED_EVENTS, [new Date(Date.now() - rig.settings.retentionMs)]),
    rig.number('SELECT count(*) FROM events'),
  ]);
  const isEmpty = await waitUntilEmpty(rig);
  return {
    'Deliveries a second': burst.perSecond,
    'Events published': warmUp + events,
    'Still stored at the end': stored,
    'Of those, expired': expired,
    'From the end until none was left, s': isEmpty ? (performance.now() - endedAt) / SECOND : null,
  };
}

/** 0 when there is none. Counting instead would take CPU from what is being measured. */
function oldestSeq(rig: Rig): Promise<number> {
  return rig.number('SELECT coalesce(min(seq), 0) FROM events');
}

function waitUntilEmpty(rig: Rig): Promise<boolean> {
  return rig.waitFor('every event to be removed', async () => (await oldestSeq(rig)) === 0, POLL_MS);
}
