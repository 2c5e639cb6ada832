import { expect, test } from '@jest/globals';
import { DELIVERY_POSITIONS, pageOf, type PageTerms } from './search-page.js';

const at = (event: number) => ({ event, endpoint: 0 });

/** A page of a search that ran out of time at event 5. */
const shortPage = (terms: Partial<PageTerms>, ...events: number[]) =>
  pageOf(
    { limit: 50, ...terms },
    DELIVERY_POSITIONS,
    { rows: events.map(at), cursor: at(5) },
    ({ event }) => event,
  );

test('a short page is not done, and leads on from where its search stopped', () => {
  expect(shortPage({}, 9, 8)).toEqual({ data: [9, 8], iterator: '5_0', prevIterator: '-9_0', done: false });
  expect(shortPage({})).toEqual({ data: [], iterator: '5_0', done: false });
});

test('on the way back it is prevIterator that does, and both if the page is empty', () => {
  const after = new Date();

  expect(shortPage({ after }, 1, 2)).toEqual({
    data: [2, 1],
    iterator: '1_0',
    prevIterator: '-5_0',
    done: false,
  });
  expect(shortPage({ after })).toEqual({ data: [], iterator: '-5_0', prevIterator: '-5_0', done: false });
});
