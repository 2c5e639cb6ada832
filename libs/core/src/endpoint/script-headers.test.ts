import { expect, it } from '@jest/globals';
import { FORMAT_PRESETS } from './request-format.js';
import { faultOfScriptHeaders, scriptHeadersSent, withHeaders } from './script-headers.js';

it.each([
  ...['Webhook-Signature', 'webhook-test', 'X-Webhook-Signature-Next', 'svix-id', 'AUTHORIZATION', 'Cookie'],
  ...['Proxy-Authorization', 'Host', 'Content-Length', 'Transfer-Encoding', 'Content-Encoding', 'User-Agent'],
])('refuses %s from a script', (name) => {
  expect(faultOfScriptHeaders({ [name]: 'x' })).toBe(
    `The script set the header ${name}, which a script may not set.`,
  );
});

it('lets a script name a JSON type', () => {
  expect(
    faultOfScriptHeaders({ 'content-type': 'application/cloudevents+json', 'ce-id': '1' }),
  ).toBeUndefined();
  expect(faultOfScriptHeaders({ 'Content-Type': 'text/html' })).toContain('not JSON');
});

it("leaves the format's and the custom headers their values, and sends no header twice", () => {
  const ofScript = { 'x-hub-signature-256': 'forged', 'x-api-key': 'mine', accept: 'a/b', 'X-Mine': '1' };
  const sent = scriptHeadersSent(ofScript, FORMAT_PRESETS.github, ['X-Api-Key']);
  expect(withHeaders({ Accept: '*/*', 'X-Hub-Signature-256': 'real' }, sent)).toEqual({
    'X-Hub-Signature-256': 'real',
    accept: 'a/b',
    'X-Mine': '1',
  });
});
