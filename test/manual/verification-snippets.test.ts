import { beforeAll, test } from '@jest/globals';
import { collectVerdicts, expectVerdicts, type Verdicts } from '../harness/snippet-verdicts.js';
import { runJavaScript } from '../harness/snippets.js';

let verdicts: Verdicts;

beforeAll(async () => {
  verdicts = await collectVerdicts();
});

test.each([
  ['A Standard Webhooks library', runJavaScript],
  ['Plain HMAC', runJavaScript],
])('the snippet under "%s" accepts real deliveries, and nothing else', async (heading, run) => {
  await expectVerdicts(heading, run, verdicts);
});
