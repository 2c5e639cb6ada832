import { createRequire } from 'node:module';
import { expect, it, jest } from '@jest/globals';
import './index.js';

const RequestQueue = createRequire(import.meta.url)('kafkajs/src/network/requestQueue') as new (
  options: object,
) => {
  checkPendingRequests(): void;
  scheduleRequestTimeoutCheck(): void;
  inflight: Map<number, object>;
  throttleCheckTimeoutId: unknown;
};

it('leaves no timer running on an idle connection', () => {
  const queue = new RequestQueue({});

  queue.checkPendingRequests();

  expect(queue.throttleCheckTimeoutId).toBeNull();
});

it('times a request out within a second of its limit, and not before', () => {
  jest.useFakeTimers();
  const queue = new RequestQueue({ isConnected: () => true });
  const timeoutRequest = jest.fn();
  queue.inflight.set(1, { sentAt: Date.now(), requestTimeout: 10_000, timeoutRequest });
  queue.scheduleRequestTimeoutCheck();

  jest.advanceTimersByTime(10_000);
  expect(timeoutRequest).not.toHaveBeenCalled();
  jest.advanceTimersByTime(1000);
  expect(timeoutRequest).toHaveBeenCalledTimes(1);
  jest.useRealTimers();
});
