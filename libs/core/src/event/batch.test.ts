import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { Budget, TOO_COSTLY } from '../work/steps.js';
import { splitBatch } from './batch.js';
import { InvalidEvent } from './invalid-event.js';

const split = (text: string, isLines = false) => splitBatch(Buffer.from(text), { isLines });

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return 'invalid';
  }
}

it('splits an array as the parser reads it, and refuses what the parser refuses', () => {
  const pieces = fc.array(fc.constantFrom('[', ']', ',', ' ', '1', '"]"', '{}', '{"a":[1]}', '{'), {
    maxLength: 7,
  });
  fc.assert(
    fc.property(pieces, fc.constantFrom('', ']'), (middle, end) => {
      const text = `[${middle.join('')}${end}`;
      const batch = new Budget(Infinity).attempt(split(text));
      const items = Array.isArray(batch) ? batch.map(({ bytes }) => parsed(bytes.toString())) : batch;
      expect(items instanceof InvalidEvent ? 'invalid' : items).toEqual(parsed(text));
    }),
    { seed: 1, numRuns: 3000 },
  );
});

it.each([
  ['an array', `[${'{"a":1},'.repeat(10_000)}{}]`, false],
  ['lines', '{"a":1}\n'.repeat(10_000), true],
  ['blank lines', ' \n'.repeat(10_000), true],
])('pauses while it splits %s', (_form, text, isLines) => {
  expect(new Budget().attempt(split(text, isLines))).toBe(TOO_COSTLY);
});
