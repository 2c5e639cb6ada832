import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { Throttle } from './throttle.js';

it('lets no second hold more than the rate, however late its timers fire, and keeps close to it', () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 2000 }), fc.infiniteStream(fc.nat(20)), (rateLimit, lateness) => {
      const limits = { rateLimit, maxConcurrency: 32 };
      const throttle = new Throttle();
      const starts: number[] = [];
      for (let now = 1; now < 5000;) {
        const wait = throttle.waitMs(limits, now);
        if (wait > 0) {
          now += Math.ceil(wait) + (lateness.next().value as number);
        } else {
          throttle.onRequest(limits, now);
          starts.push(now);
        }
      }

      expect(
        starts.filter((start, index) => start - (starts[index - rateLimit] ?? -Infinity) < 1000),
      ).toEqual([]);
      expect(starts.length).toBeGreaterThanOrEqual(4.75 * rateLimit);
    }),
    { seed: 1, numRuns: 50 },
  );
});
