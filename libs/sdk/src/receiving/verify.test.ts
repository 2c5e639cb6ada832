import { describe, expect, it } from '@jest/globals';
import { DEFAULT_FORMAT, newSecret, signedHeaders, signingKeysOf } from '#core';
import { verify, type VerifyOptions } from './verify.js';

const [secret, nextSecret] = [newSecret(), newSecret()];
const now = 1_800_000_000_000;
const body = '{"id":"evt_1","type":"a.b","created_at":"2027-01-15T08:00:00Z","data":["é",9007199254740993]}';

function signed(scheme: RegExp, text = body, key = secret) {
  const signer = { keys: signingKeysOf(key), nextKeys: signingKeysOf(nextSecret), format: DEFAULT_FORMAT };
  const all = signedHeaders({ id: 'evt_1', body: Buffer.from(text) }, { ...signer, userAgent: 'test' }, now);
  const headers = Object.fromEntries(Object.entries(all).filter(([name]) => scheme.test(name)));
  return { secret: key, headers, body: text, now };
}

function expectRefused(options: VerifyOptions, code: string, status: number) {
  expect(() => verify(options)).toThrow(expect.objectContaining({ code, status }));
}

const [STANDARD, PLAIN] = [/^webhook-/, /^X-Webhook-/];

describe.each([
  ['Standard Webhooks', STANDARD, 'webhook-timestamp'],
  ['the plain scheme', PLAIN, 'X-Webhook-Timestamp'],
])('%s', (_, scheme, timestampHeader) => {
  const request = signed(scheme);
  const stamped = (timestamp: string) => ({ ...request.headers, [timestampHeader]: timestamp });

  it.each<[string, Partial<VerifyOptions>]>([
    ['the current secret', {}],
    ['the staged secret', { secret: nextSecret }],
    ['one good secret of several', { secret: [newSecret(), secret] }],
    ['an imported secret', signed(scheme, body, 'no prefix, and not base64')],
    ['a secret that was pasted in quotes', { secret: `"${secret}"\r\n` }],
    ['a secret whose line break the sender has too', signed(scheme, body, `${secret}\n`)],
    ['Fetch headers', { headers: new Headers(request.headers) }],
    ['a view into a larger buffer', { body: Buffer.from(`xx${body}`).subarray(2) }],
    ['an ArrayBuffer', { body: new Uint8Array(Buffer.from(body)).buffer }],
    ['the end of the window', { now: now + 300_000 }],
  ])('accepts %s', (_, change) => {
    expect(verify({ ...request, ...change })).toEqual({
      id: 'evt_1',
      body,
      event: JSON.parse(body) as unknown,
    });
  });

  it.each<[string, Partial<VerifyOptions>, string, number]>([
    ['another secret', { secret: newSecret() }, 'wrong_signature', 401],
    ['a changed body, before parsing it', { body: '{' }, 'wrong_signature', 401],
    ['a changed timestamp', { headers: stamped('1800000001') }, 'wrong_signature', 401],
    ['a malformed timestamp', { headers: stamped('1.8e9') }, 'invalid_timestamp', 401],
    ['an old request, before its signature', { now: now + 301_000, body: '{' }, 'stale_timestamp', 408],
    ['a request from the future', { now: now - 301_000 }, 'stale_timestamp', 408],
    ['no headers', { headers: {} }, 'missing_signature', 401],
    ['a parsed body', { body: {} as string }, 'body_already_parsed', 500],
    ['a signed body that is not JSON', signed(scheme, '{'), 'invalid_body', 400],
  ])('refuses %s', (_, change, code, status) => {
    expectRefused({ ...request, ...change }, code, status);
  });

  it.each([[undefined], [''], [' '], ['whsec_'], ['""'], ['whpk_AAAA'], [[]], [[secret, undefined]]])(
    'fails with unusable secret %#',
    (empty) => {
      expectRefused({ ...signed(scheme, body, ''), secret: empty }, 'invalid_secret', 500);
    },
  );
});

it('takes the id only from what is signed', () => {
  const [standard, plain] = [signed(STANDARD), signed(PLAIN)];
  standard.headers['webhook-id'] = plain.headers['webhook-id'] = plain.headers['X-Webhook-Id'] = 'evt_2';

  expectRefused(standard, 'wrong_signature', 401);
  expect(verify(plain).id).toBe('evt_1');
});

it("does not mistake the id in a bare payload for the event's", () => {
  expect(verify(signed(STANDARD, '{"id":"ord_1"}')).id).toBe('evt_1');
  expectRefused(signed(PLAIN, '{"id":"ord_1"}'), 'invalid_body', 400);
});
