import { expect, test } from '@jest/globals';
import { missingMemberIn } from './transformation.schemas.js';

test.each([
  ['function handler(webhook) { webhook.url = "https://example.com"; return webhook; }', 'url'],
  ['function handler(w) { const a = "//"; w.method = "PUT"; return w; }', 'method'],
  ['function handler(w) { w.payload = `https://${w.env.host}`; return w; }', 'env'],
  [
    '/** @param webhook.url its address */ function handler(webhook) { return webhook; } // webhook.method',
    undefined,
  ],
  [
    'function handler(webhook) { webhook.payload.url = webhook.payload.webhook.url; return webhook; }',
    undefined,
  ],
  [
    "function handler(webhook) { webhook.cancel = webhook.eventType === 'webhook.url'; return webhook; }",
    undefined,
  ],
])('%s lacks %s', (script, member) => {
  expect(missingMemberIn(script)).toBe(member);
});
