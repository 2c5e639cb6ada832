import { expect, it } from '@jest/globals';
import { holdOf, type Wait } from './hold.js';

const [past, now, soon, later] = [0, 1, 2, 3].map((hour) => new Date(hour * 3_600_000)) as [
  Date,
  Date,
  Date,
  Date,
];
const due: Wait = {
  state: 'parked',
  dueAt: past,
  failureCode: 'http.status',
  active: true,
  paused: false,
  isPulled: false,
  isUnverified: false,
  isBreakerOpen: false,
  rateLimit: null,
  tenantRateLimit: null,
  heldUntil: past,
};

it.each<[Partial<Wait>, string | null, Date | null]>([
  [{}, 'queue', null],
  [{ rateLimit: 5 }, 'rate_limit', null],
  [{ rateLimit: 5, tenantRateLimit: 9 }, 'rate_limit', null],
  [{ rateLimit: 5, tenantRateLimit: 2 }, 'tenant_rate_limit', null],
  [{ dueAt: soon, rateLimit: 5 }, null, null],
  [{ dueAt: later, heldUntil: soon }, null, null],
  [{ heldUntil: soon }, 'retry_after', soon],
  [{ state: 'scheduled', dueAt: later, paused: true, isBreakerOpen: true }, 'schedule', later],
  [{ state: 'deferred', dueAt: later, heldUntil: soon, isBreakerOpen: true }, 'retry_after', later],
  [{ state: 'deferred', dueAt: soon, heldUntil: later }, 'retry_after', later],
  [{ state: 'deferred', isBreakerOpen: true }, 'breaker', null],
  [{ dueAt: soon, isBreakerOpen: true }, 'breaker', null],
  [{ state: 'deferred', dueAt: soon, failureCode: 'internal.error' }, 'own_fault', soon],
  [{ state: 'deferred', failureCode: 'internal.undecryptable' }, 'own_fault', null],
  [{ state: 'blocked', dueAt: null, isBreakerOpen: true }, 'key', null],
  [{ state: 'blocked', dueAt: null, paused: true }, 'pause', null],
  [{ dueAt: soon, paused: true }, 'pause', null],
  [{ isPulled: true, heldUntil: soon }, 'fetch', null],
  [{ isPulled: true, dueAt: soon }, null, null],
  [{ isPulled: true, state: 'blocked', dueAt: null }, 'key', null],
  [{ state: 'fetched', dueAt: soon, paused: true }, 'ack', soon],
  [{ isUnverified: true, dueAt: soon }, 'verification', null],
  [{ paused: true, active: false }, 'disabled', null],
])('%j is held by %s until %s', (wait, reason, until) => {
  expect(holdOf({ ...due, ...wait }, now)).toEqual(reason && { reason, until });
});
