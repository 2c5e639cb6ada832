import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import type { Settings } from '#core';
import { CallRates } from './call-rates.js';

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

async function ratesAfter(auditedCalls: number, tenantRateLimit: number): Promise<CallRates> {
  const rates = new CallRates({ tenantRateLimit } as Settings);
  for (let count = 0; count < auditedCalls; count++) await rates.countAuditedCall('busy');
  return rates;
}

test("past a day's audited calls, a tenant can still make one a second, and other calls", async () => {
  const rates = await ratesAfter(2001, 2);

  await expect(rates.countAuditedCall('busy')).rejects.toMatchObject({
    status: 429,
    message: expect.stringContaining('2000 calls a day'),
    retryAfterSeconds: 1,
  });
  await expect(rates.countCall('busy')).resolves.toBeUndefined();
  await expect(rates.countAuditedCall('calm')).resolves.toBeUndefined();

  jest.advanceTimersByTime(1000);
  await expect(rates.countAuditedCall('busy')).resolves.toBeUndefined();
  await expect(rates.countAuditedCall('busy')).rejects.toMatchObject({ status: 429 });
});

test('a rate limit of 0 lifts the daily limit too', async () => {
  await expect((await ratesAfter(2000, 0)).countAuditedCall('busy')).resolves.toBeUndefined();
});
