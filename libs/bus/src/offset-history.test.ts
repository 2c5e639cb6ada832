import { expect, test } from '@jest/globals';
import { SECOND } from '#core';
import { OffsetHistory } from './offset-history.js';

test('the baseline is the reading nearest the span, of those from 10 to 60 seconds old', () => {
  const history = new OffsetHistory();
  for (const second of [0, 4, 8]) history.add({ at: second * SECOND, offsets: new Map() });

  const baselines = [9, 11, 35, 65, 69].map(
    (second) => history.baselineFor(second * SECOND, 30 * SECOND)?.at,
  );

  expect(baselines).toEqual([undefined, 0, 4 * SECOND, 8 * SECOND, undefined]);
});
