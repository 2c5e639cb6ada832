import { HOUR, SECOND, millisecondsOf, type Settings } from '#core';
import type { StudyPlan } from '../scenarios.js';
import type { Figures, Rig } from './rig.js';

const OUTAGE_MS = 6 * HOUR;

function factorOf({ seconds }: StudyPlan): number {
  return OUTAGE_MS / (seconds * SECOND);
}

export function outageSettings(plan: StudyPlan, defaults: Settings): Record<string, string> {
  const scaled = (ms: number): string => `${Math.max(1, Math.round(ms / factorOf(plan)))}ms`;
  return {
    HOOKLINE_RETRY_SCHEDULE: defaults.retrySchedule.map((step) => scaled(millisecondsOf(step))).join(','),
    HOOKLINE_BREAKER_AFTER: scaled(defaults.breakerAfterMs),
    HOOKLINE_PROBE_INTERVAL: scaled(defaults.probeIntervalMs),
  };
}

export async function outage(rig: Rig): Promise<Figures> {
  const { rate, seconds } = rig.plan;
  const cohort = await rig.register({ tenants: 1, fanout: 1, capacity: rate + rate * seconds });
  const { receiver, ledger } = cohort;
  await rig.settle();
  await rig.measure('warm-up', cohort, rate);

  receiver.isDown = true;
  const expected = await cohort.publish(rate * seconds);
  receiver.isDown = false;
  const endedAt = performance.now();
  const msUntilReceived = async (count: number): Promise<number | null> =>
    (await rig.waitFor(`delivery ${count}`, () => cohort.received >= count, 1))
      ? performance.now() - endedAt
      : null;
  // The first request is the probe, so only the second shows that the rest were released.
  const [firstMs, secondMs, lastMs] = await Promise.all([
    msUntilReceived(1),
    msUntilReceived(2),
    msUntilReceived(expected),
  ]);
  if (ledger.repeated > 0) rig.faults.push(`${ledger.repeated} repeated`);

  const gapsMs = receiver.failedAt.map((at, index) => (receiver.failedAt[index + 1] ?? endedAt) - at);
  return {
    'Scaled down by': factorOf(rig.plan),
    'Events during the outage': expected,
    'Requests during the outage': receiver.failedAt.length,
    'Dead letters': await rig.countDeliveries('dead'),
    'Probe interval, ms': rig.settings.probeIntervalMs,
    'Longest gap between requests, ms': gapsMs.reduce((longest, gap) => Math.max(longest, gap), 0),
    'From its end to the first delivery, ms': firstMs,
    'To the second, ms': secondMs,
    'To the last, ms': lastMs,
  };
}
