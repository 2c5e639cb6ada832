import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { RETRY_PARTITIONS } from '../topics.js';
import { classifyAnswer } from './send-result.js';
import { RetryPolicy } from './retry-policy.js';

const NOW = 1_800_000_000_000;
const DAY = 86_400_000;

function answerOf(status: number | null, retryAfter: string | null = null) {
  const failure = status === null ? ({ code: 'timeout.answer', message: 'It timed out.' } as const) : null;
  return classifyAnswer({ status, failure, retryAfter, excerpt: null, truncated: false }, NOW);
}

const policies = fc
  .record({
    steps: fc.array(fc.integer({ min: 1, max: DAY }), { minLength: 1, maxLength: 10 }),
    from: fc.nat(50),
    spread: fc.nat(50),
    partition: fc.nat(RETRY_PARTITIONS - 1),
  })
  .map(({ steps, from, spread, partition }) => {
    const settings = {
      retrySchedule: steps.map((ms) => `${ms}ms`),
      retryJitter: { from, to: from + spread },
    };
    return {
      steps,
      ...settings.retryJitter,
      partition,
      policy: new RetryPolicy(settings, () => partition / RETRY_PARTITIONS),
    };
  });
const retried = fc.oneof(fc.constantFrom(null, 301, 308, 408, 425, 429), fc.integer({ min: 500, max: 599 }));
const first = { stepsUsed: 0, retryClientErrors: false, now: NOW };

it('uses each step once, within its jitter and the time that it says remains, and then gives up', () => {
  fc.assert(
    fc.property(policies, retried, ({ steps, from, to, partition, policy }, status) => {
      const remaining = policy.remainingMs();
      steps.forEach((ms, stepsUsed) => {
        const outcome = policy.outcomeOf(answerOf(status), { ...first, stepsUsed });
        expect(outcome).toMatchObject({
          status: 'retrying',
          stepsUsed: stepsUsed + 1,
          tier: { step: `${ms}ms`, partition },
        });
        const wait = (outcome as { dueAt: number }).dueAt - NOW;
        expect(wait).toBeGreaterThanOrEqual(Math.floor(ms * (1 + from / 100)));
        expect(wait).toBeLessThanOrEqual(Math.ceil(ms * (1 + to / 100)));
        expect(wait + remaining[stepsUsed + 1]!).toBeLessThanOrEqual(remaining[stepsUsed]!);
      });
      expect(policy.outcomeOf(answerOf(status), { ...first, stepsUsed: steps.length })).toEqual({
        status: 'dead',
        reason: 'exhausted',
      });
    }),
    { seed: 1 },
  );
});

it('lets Retry-After lengthen a wait up to a day but never shorten it, and parks what no tier would keep in order', () => {
  fc.assert(
    fc.property(
      policies,
      fc.integer({ min: -10, max: 200_000 }),
      fc.boolean(),
      ({ policy }, seconds, asDate) => {
        const header = asDate ? new Date(NOW + seconds * 1000).toUTCString() : String(seconds);
        const plain = policy.outcomeOf(answerOf(503), first) as { dueAt: number };
        const asked = NOW + Math.min(seconds * 1000, DAY);

        expect(policy.outcomeOf(answerOf(503, header), first)).toEqual(
          asked > plain.dueAt ? { ...plain, dueAt: asked, tier: null, isDeferred: true } : plain,
        );
      },
    ),
    { seed: 1 },
  );
});

it('decides every status as the manual says', () => {
  const policy = new RetryPolicy({ retrySchedule: ['1s'], retryJitter: { from: 0, to: 0 } });
  for (let status = 200; status < 600; status++) {
    const decide = (context = {}) =>
      policy.outcomeOf(answerOf(status, 'soon'), { ...first, ...context }).status;
    const isRefusal = status >= 400 && status < 500 && ![408, 425, 429].includes(status);
    const expected =
      status < 300
        ? Array(4).fill('delivered')
        : status === 410
          ? Array(4).fill('dead')
          : [isRefusal ? 'dead' : 'retrying', 'retrying', 'waiting', 'dead'];

    expect([
      status,
      decide(),
      decide({ retryClientErrors: true }),
      decide({ exemption: 'probe' }),
      decide({ exemption: 'last attempt' }),
    ]).toEqual([status, ...(expected as string[])]);
  }
});

it('lets a refused probe die when it holds back others of its key', () => {
  const policy = new RetryPolicy({ retrySchedule: ['1s'], retryJitter: { from: 0, to: 0 } });
  const context = { ...first, exemption: 'probe', isOrdered: true } as const;

  expect([400, 500].map((status) => policy.outcomeOf(answerOf(status), context).status)).toEqual([
    'dead',
    'waiting',
  ]);
});

it('uses no step for a fault of its own, and never gives up for one', () => {
  const policy = new RetryPolicy({ retrySchedule: ['1s'], retryJitter: { from: 0, to: 0 } });
  const fault = { kind: 'own fault', failure: { code: 'internal.error', message: '' }, waitMs: 0 } as const;

  for (const stepsUsed of [0, 1]) {
    const waits = { status: 'retrying', stepsUsed, dueAt: NOW + 5000, tier: null, isDeferred: true };
    expect(policy.outcomeOf(fault, { ...first, stepsUsed })).toEqual(waits);
    expect(policy.outcomeOf(fault, { ...first, stepsUsed, exemption: 'last attempt' })).toEqual(waits);
  }
});
