import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '#core';
import { startServe } from '../../rig/serve-process.js';
import type { Cohort } from '../load/cohort.js';
import { EVENT_TYPE, eventMaker } from '../load/events.js';
import { familyCpuUs, findServer } from '../load/server-cpu.js';
import { clockPartOfSeq } from './history.js';
import { cpuPercent } from './idle.js';
import type { Figures, Rig } from './rig.js';

/** The waiting events each have this many deliveries, which makes them quicker to seed. */
const WAITING_FANOUT = 10;
const MOST_LATE_MS = 2 * SECOND;
const EVENTS_PER_CALL = 500;
/** Time to publish a phase's events, before the first of them is due. */
const LEAD = { ms: SECOND, msPerEvent: 0.4 };

interface Phase {
  /** In lengths of a CPU reading. */
  length: number;
  during?: (rig: Rig) => Promise<void>;
  /** With no process running, nothing can be on time. */
  mayBeLate?: true;
}

const PHASES: Record<string, Phase> = {
  'No restart': { length: 1 },
  'Restart beside a second process': { length: 3, during: restartBesideAnother },
  'Restart of the only process': { length: 1.5, during: (rig) => rig.whileStopped(), mayBeLate: true },
};

export async function schedule(rig: Rig): Promise<Figures> {
  const { rate, seconds, tenants } = rig.plan;
  if (rate === 0) throw new Error('schedule needs a rate.');
  const countIn = ({ length }: Phase): number => Math.ceil(rate * seconds * length);
  const capacity = Object.values(PHASES).reduce((sum, phase) => sum + countIn(phase), tenants);
  const cohort = await rig.register({ fanout: 1, capacity });
  const distant = await rig.register({
    tenants: 10,
    fanout: WAITING_FANOUT,
    capacity: 1,
    prefix: 'distant-',
  });
  await rig.measure('warm-up', cohort, tenants);

  const idle = await readCpu(rig);
  await seedScheduled(rig, distant);
  const waiting = await rig.countDeliveries('pending');
  const loaded = await readCpu(rig);

  for (const [name, phase] of Object.entries(PHASES)) {
    rig.rows[name] = await fallDue(rig, cohort, countIn(phase), { name, ...phase });
  }
  if (cohort.ledger.repeated > 0) rig.faults.push(`${cohort.ledger.repeated} repeated`);
  return {
    'Deliveries waiting': waiting,
    'serve with none waiting, % of a core': idle.serve,
    'serve while they wait, % of a core': loaded.serve,
    'Postgres with none waiting, % of a core': idle.postgres,
    'Postgres while they wait, % of a core': loaded.postgres,
  };
}

async function readCpu(rig: Rig): Promise<Record<'serve' | 'postgres', number | null>> {
  const pid = await findServer('postgres', rig.settings.databaseUrl);
  const [start, before] = [performance.now(), pid && familyCpuUs(pid)];
  const serve = await cpuPercent(rig);
  const elapsedUs = (performance.now() - start) * 1000;
  return { serve, postgres: pid ? (100 * (familyCpuUs(pid) - (before ?? 0))) / elapsedUs : null };
}

/** Writes deliveries that fall due from tomorrow on, over about 80 days. */
async function seedScheduled(rig: Rig, { plan, endpointIds }: Cohort): Promise<void> {
  await rig.db.query(
    `WITH own AS (
       SELECT seq, tenant FROM endpoints WHERE id = ANY ($1)
     ), stored AS (
       INSERT INTO lasting_events (seq, revision, tenant, id, type, body, deliver_at)
       SELECT ${clockPartOfSeq('now()')} + nextval('acceptance_order'), 0, 'distant-tenant-' || i % ${plan.tenants}, 'seeded_' || i,
         '${EVENT_TYPE}', '{}', now() + interval '1 day' + random() * interval '80 days'
       FROM generate_series(1, $2::int) AS i
       RETURNING seq, tenant, deliver_at
     )
     INSERT INTO open_deliveries (event_seq, endpoint_seq, bytes, state, due_at, scheduled_for)
     SELECT stored.seq, own.seq, 2, 'scheduled', 'infinity', deliver_at FROM stored JOIN own USING (tenant)`,
    [endpointIds, Math.ceil(rig.plan.events / WAITING_FANOUT)],
  );
  // Otherwise autovacuum would do this during the reading.
  await rig.db.query('VACUUM ANALYZE open_deliveries, lasting_events');
}

/** Publishes events that fall due at the plan's rate. The ledger counts delays from their times. */
async function fallDue(
  rig: Rig,
  cohort: Cohort,
  count: number,
  { name, during, mayBeLate }: Phase & { name: string },
): Promise<Figures> {
  const { ledger } = cohort;
  const range = cohort.reserve(count);
  const makeEvent = eventMaker(cohort.plan);
  const firstDue = Date.now() + LEAD.ms + LEAD.msPerEvent * count;
  const dueOf = (index: number): number => Math.ceil(firstDue + (index * SECOND) / rig.plan.rate);
  ledger.startPhase(range);
  const events = Array.from({ length: count }, (_, index) => {
    const sequence = range.from + index;
    ledger.notePublished({ from: sequence, to: sequence + 1 }, dueOf(index) - performance.timeOrigin);
    return { ...makeEvent(sequence), deliver_at: new Date(dueOf(index)).toISOString() };
  });
  for (let index = 0; index < count; index += EVENTS_PER_CALL) {
    await rig.api.call('POST', '/api/events', events.slice(index, index + EVENTS_PER_CALL));
    if (Date.now() > dueOf(index)) rig.faults.push(`${name}: publishing ran past a due time`);
  }

  await sleep(Math.max(0, firstDue + SECOND - Date.now()));
  const start = performance.now();
  await during?.(rig);
  const restartMs = during ? performance.now() - start : null;
  if (during && Date.now() > dueOf(count)) {
    rig.faults.push(`${name}: it outlasted the phase, so raise --seconds`);
  }
  await rig.waitFor('the scheduled deliveries', () => cohort.received >= count);

  const early = ledger.delaysMs.filter((lateMs) => lateMs < 0).length;
  const late = ledger.delaysMs.filter((lateMs) => lateMs > MOST_LATE_MS).length;
  if (early > 0) rig.faults.push(`${name}: ${early} early`);
  if (late > 0 && !mayBeLate) rig.faults.push(`${name}: ${late} over 2 s late`);
  return {
    'Fell due': count,
    Early: early,
    'Over 2 s late': late,
    'Late, p50, ms': ledger.delayMsAt(0.5, count),
    'Late, p99, ms': ledger.delayMsAt(0.99, count),
    'Late, most, ms': ledger.delayMsAt(1, count),
    'Restart, ms': restartMs,
  };
}

/** As in a rolling update. The partitions change hands four times. */
async function restartBesideAnother(rig: Rig): Promise<void> {
  const { service, nodeFlags } = rig.job;
  const other = await startServe(service.environment, { nodeFlags, signal: new AbortController().signal });
  await rig.whileStopped().finally(() => other.stop());
}
