import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { BYTES_PER_CALL, OpenCall } from './open-call.js';

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

function openCall({ isCountedInBytes = false } = {}) {
  const place = { admitted: Promise.resolve(), resize: jest.fn(), stopWaiting: jest.fn(), leave: jest.fn() };
  const socket = { destroy: jest.fn<() => never>() };
  return { call: new OpenCall(place, isCountedInBytes, socket), place, socket };
}

test.each([
  ['an ordinary call', '{"paused":true}', '{}', 0],
  ['a large answer', '', 'x'.repeat(1024 * 1024), 1024],
  ['a body of many entries', '0,'.repeat(8192), '', 64 + 1024],
])('after %s, the place rests for a time that follows from the size', (_, body, answer, restMs) => {
  const { call, place } = openCall();
  call.onRead(Buffer.from(body));
  call.onAnswer(answer);
  call.onCallerDone();
  const endedAt = Date.now();

  jest.runAllTimers();

  expect(Date.now() - endedAt).toBe(restMs);
  expect(place.leave).toHaveBeenCalledTimes(1);
});

test('a body counts until its call is carried out, even if its caller has left', () => {
  const { call, place } = openCall({ isCountedInBytes: true });
  call.onRead(Buffer.alloc(1000));
  call.onCallerDone();
  expect(place.resize).toHaveBeenLastCalledWith(BYTES_PER_CALL + 1000);
  expect(place.leave).not.toHaveBeenCalled();

  call.onAnswer('{}');
  expect(place.leave).toHaveBeenCalled();
});

test('an answer that is not read keeps its place for a minute, and then loses its connection', () => {
  const { call, place, socket } = openCall();
  call.onRead(undefined);
  call.onAnswer('{}');

  jest.advanceTimersByTime(59_999);
  expect(place.leave).not.toHaveBeenCalled();
  expect(socket.destroy).not.toHaveBeenCalled();
  jest.advanceTimersByTime(1);
  expect(socket.destroy).toHaveBeenCalled();
});
