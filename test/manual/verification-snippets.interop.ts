import { beforeAll, test } from '@jest/globals';
import {
  collectVerdicts,
  expectVerdicts,
  type Signature,
  type Verdicts,
} from '../harness/snippet-verdicts.js';
import { runGo, runPython, runPythonWithCryptography } from '../harness/snippets.js';

let verdicts: Record<Signature, Verdicts>;

beforeAll(async () => {
  verdicts = await collectVerdicts();
});

test.each([
  ['Python', runPython],
  ['Go', runGo],
  ['Ed25519 in Python', runPythonWithCryptography],
  ['Ed25519 in Go', runGo],
])('the snippet under "%s" accepts real deliveries, and nothing else', async (heading, run) => {
  await expectVerdicts(heading, run, verdicts[heading.startsWith('Ed25519') ? 'ed25519' : 'hmac']);
});
