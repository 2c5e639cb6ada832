/* eslint-disable @typescript-eslint/dot-notation -- Brackets reach private members. */
import { afterEach, expect, it, jest } from '@jest/globals';
import type { Endpoint, Recoverable } from '#store';
import { EndpointCache } from '../endpoints/endpoint-cache.js';
import { RecoverWork } from './recover-work.js';

afterEach(() => void jest.restoreAllMocks());

it("resumes a paused match after other changes, but not after its endpoint's filter has changed", async () => {
  const endpoints = new EndpointCache({} as never);
  const work = new RecoverWork(endpoints, {} as never, {} as never, {} as never);
  const body = JSON.stringify({ data: Array<number>(30_000).fill(0) });
  const event = { event: 1, kind: 'unsent', matches: true, type: 'a', channels: null, body } as Recoverable;
  const endpoint = {
    seq: 1,
    tenant: 'acme',
    events: ['*'],
    channels: null,
    deliverFrom: null,
    apiVersion: null,
  };
  const judge = (filter: Endpoint['filter']) =>
    work['judge']([{ ...event }], { ...endpoint, filter } as Endpoint);
  const costly = { $or: Array.from({ length: 100 }, (_, n) => ({ data: n + 1 })) };
  const timeout = AbortSignal.timeout.bind(AbortSignal);
  const shortSteps = jest.spyOn(AbortSignal, 'timeout').mockImplementation(() => timeout(2));

  while (work['paused'].size === 0) expect(await judge(costly)).toEqual([]);
  const [paused] = work['paused'].values();
  endpoints.revision++;
  await judge(costly);
  expect(work['paused'].size).toBe(1);
  expect([...work['paused'].values()][0]).toBe(paused);

  shortSteps.mockImplementation(() => new AbortController().signal);
  expect(await judge({ data: 0 })).toMatchObject([{ matches: true }]);
});
