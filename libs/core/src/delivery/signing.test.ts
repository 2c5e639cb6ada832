import { expect, it } from '@jest/globals';
import { DEFAULT_FORMAT } from '../endpoint/request-format.js';
import { newSecret, signingKeysOf } from '../endpoint/secret.js';
import { signedHeaders, verifySignatures } from './signing.js';

const secret = newSecret();
const body = Buffer.from('{"a":"é"}');
const now = 1_800_000_000_000;
const signed = signedHeaders(
  { id: 'evt_1', body },
  { keys: signingKeysOf(secret), format: DEFAULT_FORMAT, userAgent: 'test' },
  now,
);
const headers = Object.fromEntries(
  Object.entries(signed).map(([name, value]) => [name.toLowerCase(), value]),
);

it.each([
  [{}, undefined],
  [{ now: now + 301_000 }, 'webhook-timestamp is over 5 minutes off'],
  [{ secret: newSecret() }, 'webhook-signature does not match'],
  [{ body: Buffer.from('{}') }, 'webhook-signature does not match'],
  [{ headers: { ...headers, 'webhook-id': 'evt_2' } }, 'webhook-signature does not match'],
  [{ headers: { ...headers, 'x-webhook-signature': 'sha256=0' } }, 'X-Webhook-Signature does not match'],
  [{ headers: {} }, 'webhook-timestamp is missing or not a number'],
])('verifies request %#', (change, problem) => {
  expect(verifySignatures({ secret, headers, body, now, ...change })).toBe(problem);
});
