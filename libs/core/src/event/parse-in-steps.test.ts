import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { Budget, TOO_COSTLY } from '../work/steps.js';
import { parseInSteps } from './parse-in-steps.js';

test('long JSON is parsed with pauses, to the same value', () => {
  const values = fc.sample(fc.jsonValue(), { seed: 1, numRuns: 500 });
  const odd = '{"__proto__":{"a":1},"b":1,"b":[-0,1e400],"\\"":"]\\\\"}';
  const json = `[${odd},${JSON.stringify(values, null, '\t')},"${'\\n'.repeat(100_000)}"]`;
  const work = parseInSteps(json);

  expect(new Budget(1000).attempt(work)).toBe(TOO_COSTLY);
  expect(new Budget(Infinity).attempt(work)).toStrictEqual(JSON.parse(json));
});
