import { expect, it } from '@jest/globals';
import { requestedWaitMs } from './answer.js';

const NOW = Date.parse('2027-03-05T12:00:00Z');

function secondsFor(retryAfter: string | string[]) {
  const answer = { status: 429, failure: null, retryAfter, excerpt: null, truncated: false };
  return requestedWaitMs(answer, NOW) / 1000;
}

it.each([
  '60',
  ' 60 ',
  '60.0',
  '60s',
  '60 seconds',
  '60, 60',
  '60;duration=5',
  'Fri, 05 Mar 2027 12:01:00 GMT',
  'Friday, 05-Mar-27 12:01:00 GMT',
  'Fri Mar  5 12:01:00 2027',
  'Fri, 05 Mar 2027 12:01:00',
  '05 Mar 2027 14:01:00 +0200',
  '2027-03-05T12:01:00',
  '2027-03-05T14:01:00+02:00',
])('reads a Retry-After of "%s" as a minute', (retryAfter) => {
  expect(secondsFor(retryAfter)).toBe(60);
});

it.each([
  ['1', '60'],
  ['60', '1'],
  ['soon', 'Fri, 05 Mar 2027 12:01:00 GMT'],
])('takes the longer of a Retry-After of "%s" and one of "%s"', (first, second) => {
  expect(secondsFor([first, second])).toBe(60);
});

it.each(['', '-1', 'soon', 'Fri, 05 Mar 2027 11:00:00 GMT'])(
  'ignores a Retry-After of "%s"',
  (retryAfter) => {
    expect(secondsFor(retryAfter)).toBe(0);
  },
);
