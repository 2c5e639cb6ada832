import { beforeAll, test } from '@jest/globals';
import {
  collectVerdicts,
  expectVerdicts,
  type Signature,
  type Verdicts,
} from '../harness/snippet-verdicts.js';
import { runJavaScript } from '../harness/snippets.js';

let verdicts: Record<Signature, Verdicts>;

beforeAll(async () => {
  verdicts = await collectVerdicts();
});

test.each([
  ['A Standard Webhooks library', runJavaScript],
  ['Node.js', runJavaScript],
  ['Plain HMAC', runJavaScript],
  ['Ed25519 in Node.js', runJavaScript],
])('the snippet under "%s" accepts real deliveries, and nothing else', async (heading, run) => {
  await expectVerdicts(heading, run, verdicts[heading.startsWith('Ed25519') ? 'ed25519' : 'hmac']);
});
