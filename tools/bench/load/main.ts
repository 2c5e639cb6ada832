import { setTimeout as sleep } from 'node:timers/promises';
import { getOneMessage, sendMessage } from 'execa';
import { hasFailed, type Job, type ScenarioResult, type Service } from '../job.js';
import { warmUpEvents } from '../scenarios.js';
import { Api, DELIVERED } from './api.js';
import { Cohort } from './cohort.js';
import { startConsumers } from './consumers.js';
import { watchServers } from './server-costs.js';
import { connectTarget } from './targets.js';
import { until } from '../../rig/until.js';

const job = (await getOneMessage()) as Job;
const { plan } = job;
const warmUp = warmUpEvents(plan);

const cohort = await Cohort.register(job, await connectTarget(job), { capacity: warmUp + plan.events });
if (plan.consumers && job.service) await startConsumers(job.service, cohort);
await sleep(job.settleMs);

async function measureWithCosts(service: Service): Promise<ScenarioResult> {
  const api = new Api(service);
  // A delivery's result is stored after the receiver has seen it, and is part of its cost.
  async function awaitResults(count: number): Promise<void> {
    const areStored = await until(async () => (await api.metric(DELIVERED)) >= count, job.deadlineMs, 100);
    if (!areStored) throw new Error('serve never counted every delivery that arrived.');
  }

  const warmedUp = cohort.received;
  await awaitResults(warmedUp);
  const stopWatching = await watchServers(service);
  const result = await cohort.measure(plan.events);
  if (hasFailed(result)) return result;
  await awaitResults(warmedUp + cohort.received);
  return { ...result, ...(await stopWatching(cohort.received)), repeated: cohort.ledger.repeated };
}

const warm = await cohort.measure(warmUp);
if (hasFailed(warm)) await sendMessage({ ...warm, phase: 'warm-up' });
else await sendMessage(await (job.service ? measureWithCosts(job.service) : cohort.measure(plan.events)));
// Exiting closes the hung requests' sockets, which the service would otherwise wait for as it drains.
process.exit(0);
