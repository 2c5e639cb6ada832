import { expect, it } from '@jest/globals';
import type { SendResult, Settings } from '#core';
import type { Endpoint } from '#store';
import { Breaker } from './breaker.js';
import { Throttle } from './throttle.js';

const failure = { code: 'internal.error', message: '' } as const;
const OWN_FAULT: SendResult = { kind: 'own fault', failure, waitMs: 0 };
const endpoint = {
  maxConcurrency: 32,
  rateLimit: null,
  failingSince: null,
  breakerOpenedAt: null,
} as Endpoint;

it('holds a lane for a run of our own faults, but not for one among successes', () => {
  const throttle = new Throttle();
  const waitAfter = (...results: SendResult[]) => {
    for (const result of results) throttle.onResult(result, endpoint, { wasFull: false, now: 1000 });
    return throttle.waitMs(endpoint, 1000);
  };

  for (let round = 0; round < 20; round++) {
    expect(waitAfter(OWN_FAULT, { kind: 'delivered' })).toBeLessThan(0);
  }
  expect(waitAfter(...Array<SendResult>(10).fill(OWN_FAULT))).toBe(5000);
});

it.each([
  ['own fault', false],
  ['retry', true],
] as const)('counts a long run of "%s" against the receiver: %s', (kind, counts) => {
  const settings = { breakerAfterMs: 10, probeIntervalMs: 60, disableAfterMs: 50 } as Settings;
  const reports: unknown[] = [];
  const writer = {
    report: (report: unknown) => void reports.push(report),
    releaseRetries: () => Promise.resolve(),
  };
  const breaker = new Breaker(endpoint, settings, writer, () => undefined);

  for (let seq = 1; seq <= 100; seq++) {
    breaker.onResult({ kind, failure, waitMs: 0 }, { seq, id: `evt_${seq}` }, endpoint, seq);
  }

  expect([breaker.isOpen, breaker.hasGivenUp, reports.length > 0]).toEqual([counts, counts, counts]);
});
