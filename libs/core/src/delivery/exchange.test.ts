import { expect, it } from '@jest/globals';
import { echoesOf, maskExcerpt } from './exchange.js';

const CUSTOM = {
  'X-Overlap': 'Got Bearer',
  Authorization: 'Bearer ab/cd+ef12',
  Cookie: 'theme=dark; session=0123456789',
  'X-Team': 'billing',
};

function masked(body: string, truncated = false) {
  const answer = { status: 401, failure: null, error: null, retryAfter: null, truncated };
  return String(maskExcerpt({ ...answer, excerpt: Buffer.from(body) }, echoesOf(CUSTOM)).excerpt);
}

it.each([
  ['Größe: Bearer ab/cd+ef12, Bearer ab/cd+ef12', 'Größe: *****************, *****************'],
  ['Unknown token ab/cd+ef12.', 'Unknown token **********.'],
  [String.raw`{"token":"ab\/cd+ef12"}`, '{"token":"***********"}'],
  ['/login?token=ab%2Fcd%2Bef12', '/login?token=**************'],
  ['Session 0123456789 has ended', 'Session ********** has ended'],
  ['Got Bearer ab/cd+ef12', '*********************'],
  ['No billing in the dark', 'No billing in the dark'],
])('shows the excerpt %s as %s', (body, shown) => {
  expect(masked(body)).toBe(shown);
});

it("masks a custom header's value that the end of the excerpt cuts short", () => {
  expect(masked('The session is 012345678', true)).toBe('The session is *********');
});

it('looks for every whole value, but not for thousands of words', () => {
  const wordy = Array.from({ length: 900 }, (_, index) => String(10_000_000 + index)).join(' ');

  const echoes = echoesOf({ 'X-Wordy': wordy, Authorization: CUSTOM.Authorization });

  expect(echoes).toHaveLength(100);
  expect(echoes).toContain(CUSTOM.Authorization);
});
