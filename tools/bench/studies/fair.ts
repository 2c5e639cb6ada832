import type { Cohort } from '../load/cohort.js';
import { until } from '../../rig/until.js';
import type { Figures, Rig } from './rig.js';

/** The last of a backlog no longer keeps every endpoint busy. */
const USABLE_SHARE = 0.9;

interface Backlog {
  cohort: Cohort;
  deliveries: number;
}

export async function fair(rig: Rig): Promise<Figures> {
  const { events, fanout } = rig.plan;
  const lone = await collect(rig, 'lone-', 1, events);
  // Twice as many deliveries, since this one is already sending while the rest of it is resumed.
  const wide = await collect(rig, 'wide-', fanout, Math.ceil((2 * events) / fanout));
  await rig.settle();

  await setPaused(rig, wide, false);
  await setPaused(rig, lone, false);
  await rig.settle();
  const [loneRate, wideRate] = await ratesWhileBusy(rig, [lone, wide]);
  const held = { lone: lone.cohort.receiver.held, wide: wide.cohort.receiver.held };
  if (loneRate === undefined) rig.faults.push('a backlog ran out too soon; raise --events');

  await setPaused(rig, wide, true);
  await rig.settle();
  const [aloneRate] = await ratesWhileBusy(rig, [lone]);

  const repeated = lone.cohort.ledger.repeated + wide.cohort.ledger.repeated;
  if (repeated > 0) rig.faults.push(`${repeated} repeated`);
  const share =
    loneRate === undefined || wideRate === undefined ? null : (100 * loneRate) / (loneRate + wideRate);
  return {
    "Lone tenant's share, %": share,
    "Wide tenant's share, %": share === null ? null : 100 - share,
    'Lone tenant, a second': loneRate ?? null,
    'Wide tenant, a second': wideRate ?? null,
    'Lone tenant by itself, a second': aloneRate ?? null,
    ...(rig.plan.answerMs > 0 && {
      "Lone tenant's requests out": held.lone,
      "Wide tenant's requests out": held.wide,
    }),
  };
}

async function collect(rig: Rig, prefix: string, fanout: number, events: number): Promise<Backlog> {
  const cohort = await rig.register({
    prefix,
    tenants: 1,
    fanout,
    rate: 0,
    capacity: events,
    fields: { paused: true },
  });
  return { cohort, deliveries: await rig.store(cohort, events) };
}

async function setPaused({ api }: Rig, { cohort }: Backlog, paused: boolean): Promise<void> {
  await Promise.all(cohort.endpointIds.map((id) => api.call('PATCH', `/api/webhooks/${id}`, { paused })));
}

/** Deliveries a second for each, while all of them have work. Empty if one has none to begin with. */
async function ratesWhileBusy(rig: Rig, backlogs: Backlog[]): Promise<number[]> {
  const hasRunOut = (): boolean =>
    backlogs.some(({ cohort, deliveries }) => cohort.received >= deliveries * USABLE_SHARE);
  if (hasRunOut()) return [];
  const marks = backlogs.map(({ cohort }) => ({ cohort, before: cohort.received }));
  const start = performance.now();
  await until(hasRunOut, rig.plan.seconds * 1000);
  return marks.map(({ cohort, before }) =>
    Math.round(((cohort.received - before) * 1000) / (performance.now() - start)),
  );
}
