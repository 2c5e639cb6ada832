import { DAY, SECOND, SecretBox } from '#core';
import type { Cohort } from '../../load/cohort.js';
import { PRESENT_LAYOUT, addPastPartitions } from '../history.js';
import type { Figures, Rig } from '../rig.js';
import { KINDS, type Kind } from './kinds.js';
import { HISTORY_DAYS } from './population.js';
import { seedInstallation } from './seed.js';
import { Subjects } from './subjects.js';
import { timeKind, type Timing } from './time-calls.js';

const MOST_P95_MS = 100;
/** Of the calls that an index answers. */
const MOST_ENDING_EARLY = 0.05;

export const SEARCH_SETTINGS = {
  HOOKLINE_RETENTION: `${HISTORY_DAYS + 1}d`,
  HOOKLINE_TENANT_RATE_LIMIT: '0',
};

/** Gives the receiver that the seeded endpoints point at, and how long seeding took. */
export async function seedRig(rig: Rig): Promise<{ receiver: Cohort['receiver']; seedingMs: number }> {
  const { receiver } = await rig.register({ tenants: 0, capacity: 0 });
  // Nothing is due to be sent, and this makes the receiver count whatever is.
  receiver.isDown = true;

  let seedingMs = 0;
  await rig.whileStopped(async () => {
    const startedAt = performance.now();
    await addPastPartitions(rig.db, Date.now() - HISTORY_DAYS * DAY, rig.settings.retentionMs);
    await seedInstallation(rig.db, {
      layout: PRESENT_LAYOUT,
      deliveries: rig.plan.events,
      adminKey: rig.job.service.adminKey,
      box: new SecretBox(rig.settings.encryptionKey),
      urlOf: (tenant, copy) => receiver.urlOf(tenant, copy),
    });
    seedingMs = performance.now() - startedAt;
  });
  return { receiver, seedingMs };
}

export async function search(rig: Rig): Promise<Figures> {
  const { adminKey } = rig.job.service;
  const { receiver, seedingMs } = await seedRig(rig);
  const subjects = await Subjects.sample(rig.db);
  await rig.settle();

  const all: Timing[] = [];
  for (const kind of KINDS) {
    const timings = await timeKind({ api: rig.api, adminKey, subjects }, kind);
    rig.rows[kind.label] = figuresOf(timings);
    rig.faults.push(...faultsOf(kind, timings).map((fault) => `${kind.label}: ${fault}`));
    all.push(...timings);
  }
  if (receiver.failedAt.length > 0) rig.faults.push(`${receiver.failedAt.length} requests were sent`);

  return {
    Endpoints: await rig.number('SELECT count(*) FROM endpoints'),
    Events: await rig.number('SELECT count(*) FROM events'),
    Deliveries: await rig.number('SELECT count(*) FROM deliveries'),
    'Of those, dead': await rig.countDeliveries('dead'),
    'Of those, pending': await rig.countDeliveries('pending'),
    'Of those, retrying': await rig.countDeliveries('retrying'),
    'Seeding, s': seedingMs / SECOND,
    Calls: all.length,
    'Calls that ended early': all.filter(({ endedEarly }) => endedEarly).length,
    'The worst p95, ms': Math.max(...Object.values(rig.rows).map((row) => row['p95 ms'] ?? 0)),
  };
}

function figuresOf(timings: Timing[]): Figures {
  const early = timings.filter(({ endedEarly }) => endedEarly);
  return {
    'p50 ms': msAt(0.5, timings),
    'p95 ms': msAt(0.95, timings),
    'Mean rows': Math.round((timings.reduce((sum, { rows }) => sum + rows, 0) / timings.length) * 10) / 10,
    'Ended early, %': Math.round((100 * early.length) / timings.length),
    'And empty, %': Math.round((100 * early.filter(({ rows }) => rows === 0).length) / timings.length),
  };
}

function faultsOf({ isDirect }: Kind, timings: Timing[]): string[] {
  const p95 = msAt(0.95, timings);
  const early = timings.filter(({ endedEarly }) => endedEarly).length;
  return [
    p95 > MOST_P95_MS && `p95 is ${p95} ms`,
    isDirect && early > MOST_ENDING_EARLY * timings.length && `${early} of ${timings.length} ended early`,
    isDirect && timings.every(({ rows }) => rows === 0) && 'every answer was empty',
  ].filter((fault) => fault !== false);
}

function msAt(share: number, timings: Timing[]): number {
  const sorted = Float64Array.from(timings, ({ ms }) => ms).sort();
  return Math.round((sorted[Math.ceil(share * sorted.length) - 1] ?? NaN) * 10) / 10;
}
