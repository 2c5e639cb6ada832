import { setTimeout as sleep } from 'node:timers/promises';
import { DAY, SECOND } from '#core';
import type { Cohort } from '../load/cohort.js';
import type { Figures, Rig } from './rig.js';
import { seedRows } from './seed-rows.js';

const MAX_CONCURRENCY = 32;
const POLL_MS = 100;
/** How long a repeat is waited for, once everything is stored as delivered. */
const AFTERMATH_MS = 3 * SECOND;

interface JobView {
  id: string;
  status: string;
  total: number;
  done: number;
}

/** A bulk replay that has been ordered. */
interface Replay {
  cohort: Cohort;
  jobId: string;
  orderedAt: number;
}

export async function replayThroughRestart(rig: Rig): Promise<Figures> {
  const { events, rate } = rig.plan;
  if (rate === 0) throw new Error('This part needs a --rate above 0.');
  const replay = await orderReplay(rig, rate);
  const { cohort } = replay;

  await waitForShare(rig, cohort, 0.5);
  let receivedBefore = 0;
  await rig.whileStopped(() => {
    receivedBefore = cohort.received;
    return Promise.resolve();
  });
  if (receivedBefore === events) rig.faults.push('the replay was over before serve had stopped');
  const figures = await finish(rig, replay);

  const arrivals = cohort.ledger.delaysMs;
  const mostArrived = mostInASecond(arrivals);
  const mostStarted = mostInASecond(await startsOf(rig));
  if (mostStarted > rate) rig.faults.push(`${mostStarted} requests started in one second`);
  // Those that were under way when a second began also arrive in it.
  if (mostArrived > rate + MAX_CONCURRENCY) rig.faults.push(`${mostArrived} requests arrived in one second`);
  return {
    ...figures,
    'Received before the restart': receivedBefore,
    'Longest gap between requests, s': longestGap(arrivals) / SECOND,
    'Rate limit': rate,
    'Most started in any second': mostStarted,
    'Most received in any second': mostArrived,
  };
}

export async function replayUnlimited(rig: Rig): Promise<Figures> {
  return finish(rig, await orderReplay(rig, null));
}

async function orderReplay(rig: Rig, rateLimit: number | null): Promise<Replay> {
  const { events } = rig.plan;
  const fields = { rate_limit: rateLimit, max_concurrency: MAX_CONCURRENCY };
  const cohort = await rig.register({ tenants: 1, fanout: 1, capacity: events, fields });
  const range = cohort.reserve(events);
  await seedRows(rig, cohort, { range, at: Date.now() - DAY, isDead: true });
  await rig.settle();

  // So the ledger's delays are the times of arrival, counted from the order.
  const orderedAt = performance.now();
  cohort.ledger.notePublished(range, orderedAt);
  const job = await rig.api.data<JobView>('POST', '/api/dead-letters/replay', {
    webhook_id: cohort.endpointIds[0],
  });
  return { cohort, jobId: job.id, orderedAt };
}

async function finish(rig: Rig, { cohort, jobId, orderedAt }: Replay): Promise<Figures> {
  const { events } = rig.plan;
  const { ledger } = cohort;
  await waitForShare(rig, cohort, 1);
  await rig.waitFor('every delivery to be stored as delivered', () => areAllDelivered(rig), POLL_MS);
  await sleep(AFTERMATH_MS);

  const { status, total, done } = await rig.api.data<JobView>('GET', `/api/jobs/${jobId}`);
  if (status !== 'done' || total !== events || done !== events) {
    rig.faults.push(`the job is ${status}, at ${done} of ${total}`);
  }
  const missing = events - cohort.received;
  if (missing > 0 || ledger.repeated > 0) rig.faults.push(`${missing} missing, ${ledger.repeated} repeated`);
  const seconds = cohort.received > 0 ? (ledger.lastReceiptAt - orderedAt) / SECOND : null;
  return {
    'Dead letters': events,
    'From the order to the last receipt, s': seconds,
    'Deliveries a second': seconds && Math.round(cohort.received / seconds),
    Missing: missing,
    Repeated: ledger.repeated,
  };
}

/** The deadline is for a stall, since a low rate limit can make the whole take any time. */
async function waitForShare(rig: Rig, cohort: Cohort, share: number): Promise<void> {
  while (cohort.received < share * rig.plan.events) {
    const before = cohort.received;
    if (!(await rig.waitFor(`delivery ${before + 1}`, () => cohort.received > before, POLL_MS))) return;
  }
}

async function areAllDelivered(rig: Rig): Promise<boolean> {
  return (await rig.number(`SELECT count(*) FROM deliveries WHERE status <> 'delivered'`)) === 0;
}

/** When each of the replay's requests started, by Hookline's own record. The seeded attempts had failed. */
async function startsOf(rig: Rig): Promise<number[]> {
  const { rows } = await rig.db.query<{ at: Date }>(
    'SELECT attempted_at AS at FROM attempts WHERE response_status IS DISTINCT FROM 503 ORDER BY 1',
  );
  return rows.map(({ at }) => at.getTime());
}

/** The second may begin at any moment. `times` are in order. */
function mostInASecond(times: number[]): number {
  let most = 0;
  for (const [index, time] of times.entries()) {
    if (time - (times[index - most] ?? -Infinity) < SECOND) most++;
  }
  return most;
}

function longestGap(times: number[]): number {
  return times.reduce((longest, time, index) => Math.max(longest, time - (times[index - 1] ?? time)), 0);
}
