import type { Job, Result } from '../job.js';
import type { Ledger, Range } from './ledger.js';
import { Publisher } from './publisher.js';
import type { Target } from './targets.js';
import { until } from './until.js';
import { watchUsage } from './usage.js';

/** Publishes a range of events, and waits until all their deliveries have arrived or the deadline passes. */
export async function measure(job: Job, target: Target, ledger: Ledger, range: Range): Promise<Result> {
  const publisher = new Publisher(job.plan, target, ledger);
  const expected = ledger.startPhase(range);
  const stopWatching = await watchUsage(job.service?.pid);
  const start = performance.now();
  const deadline = start + job.deadlineMs;

  await publisher.publishAsPlanned(range, deadline);
  await until(() => ledger.delaysMs.length >= expected, deadline - performance.now());

  const usage = await stopWatching();
  const received = ledger.delaysMs.length;
  const microsecondsEach = (cpuMs: number | undefined): number | null =>
    cpuMs === undefined || received === 0 ? null : Math.round((cpuMs * 1000) / received);

  return {
    perSecond: received === 0 ? 0 : Math.round((received * 1000) / (ledger.lastReceiptAt - start)),
    p50Ms: ledger.delayMsAt(0.5, expected),
    p99Ms: ledger.delayMsAt(0.99, expected),
    machineCpuUs: microsecondsEach(usage.machineCpuMs),
    serveCpuUs: microsecondsEach(usage.process?.cpuMs),
    servePeakMiB: usage.process ? Math.round(usage.process.peakBytes / 2 ** 20) : null,
    missing: expected - received,
    repeated: ledger.repeated,
    outOfOrder: ledger.outOfOrder,
    phase: 'measured',
  };
}
