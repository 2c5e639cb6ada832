// A thread of its own, so that the costly tenant's publishing and receiving do not delay what is measured.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { parentPort, workerData } from 'node:worker_threads';
import { SECOND } from '#core';
import { Publisher } from '../../../rig/publisher.js';
import { until } from '../../../rig/until.js';
import type { StudyJob } from '../../job.js';
import { Api } from '../../load/api.js';
import { Cohort } from '../../load/cohort.js';
import { connectTarget } from '../../load/targets.js';
import { BURST } from '../../scenarios.js';

const EVENTS_A_SECOND = 50;
const WARM_UP_EVENTS = 500;
const PROBE_EVERY_MS = 50;
/** How long the last deliveries and the last probe are waited for. */
const PATIENCE_MS = 10 * SECOND;

/** What the other tenant saw. A delay is null if that share of its events never arrived. */
export interface Experience {
  p50Ms: number | null;
  p99Ms: number | null;
  slowestHealthMs: number;
  missing: number;
  repeated: number;
  /** Of its calls and of the probes, without repeats. */
  errors: string[];
}

if (!parentPort) throw new Error('This file runs only as a thread of the hostile study.');
const study = parentPort;
const job = workerData as StudyJob;
const errors = new Set<string>();
const noteError = (error: unknown): void => void errors.add(String(error));

const capacity = WARM_UP_EVENTS + EVENTS_A_SECOND * (job.plan.seconds + (2 * job.deadlineMs) / SECOND);
const cohort = await Cohort.register({ ...job, plan: BURST }, await connectTarget(job), {
  tenants: 1,
  fields: job.plan.fields,
  capacity,
});
const [warmUp] = await Promise.all([cohort.measure(WARM_UP_EVENTS), sleep(job.settleMs)]);
if (warmUp.missing > 0) throw new Error("The other tenant's warm-up never arrived.");

study.postMessage('ready');
await once(study, 'message');

cohort.ledger.delaysMs = [];
let published = 0;
// A refused event is not sent again, so it counts as missing.
const publisher = new Publisher((count) => {
  published += count;
  cohort.send(cohort.reserve(count)).catch(noteError);
});
publisher.perSecond = EVENTS_A_SECOND;
study.once('message', () => (publisher.perSecond = 0));
const [slowestHealthMs] = await Promise.all([probeHealth(), publisher.pace(capacity - WARM_UP_EVENTS)]);
await until(() => cohort.received >= published, PATIENCE_MS);

study.postMessage({
  p50Ms: cohort.ledger.delayMsAt(0.5, published),
  p99Ms: cohort.ledger.delayMsAt(0.99, published),
  slowestHealthMs,
  missing: published - cohort.received,
  repeated: cohort.ledger.repeated,
  errors: [...errors],
} satisfies Experience);

/** Gives the slowest answer's time, once the publishing has ended. */
async function probeHealth(): Promise<number> {
  const api = new Api(job.service);
  let slowestMs = 0;
  while (publisher.perSecond > 0) {
    const start = performance.now();
    await Promise.race([api.call('GET', '/health/live').catch(noteError), sleep(PATIENCE_MS)]);
    slowestMs = Math.max(slowestMs, performance.now() - start);
    await sleep(PROBE_EVERY_MS);
  }
  return Math.round(slowestMs);
}
