import { generateKeyPairSync, sign } from 'node:crypto';
import { describe, expect, it } from '@jest/globals';
import { DEFAULT_FORMAT, batchOf, newSecret, signedHeaders, signingKeysOf } from '#core';
import { verify, verifyAll, type VerifyOptions } from './verify.js';

const [secret, nextSecret] = [newSecret(), newSecret()];
const now = 1_800_000_000_000;
const body = '{"id":"evt_1","type":"a.b","created_at":"2027-01-15T08:00:00Z","data":["é",9007199254740993]}';

function signed(scheme: RegExp, text = body, key = secret, id = 'evt_1') {
  const signer = { keys: signingKeysOf(key), nextKeys: signingKeysOf(nextSecret), format: DEFAULT_FORMAT };
  const all = signedHeaders({ id, body: Buffer.from(text) }, { ...signer, userAgent: 'test' }, now);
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
    ['an older one, within a given tolerance', { now: now + 3_600_000, toleranceSeconds: 3600 }],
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

describe('Ed25519', () => {
  function newKey() {
    const { publicKey, privateKey } = generateKeyPairSync('ed25519');
    const raw = Buffer.from(publicKey.export({ format: 'jwk' }).x!, 'base64url');
    const signature = sign(null, Buffer.from(`evt_1.${now / 1000}.${body}`), privateKey);
    return { text: `whpk_${raw.toString('base64')}`, signature: `v1a,${signature.toString('base64')}` };
  }
  const [key, other] = [newKey(), newKey()];
  const { headers } = signed(STANDARD);
  const hmac = headers['webhook-signature']!;
  const request = (secret: VerifyOptions['secret'], ...signatures: string[]) => ({
    secret,
    headers: { ...headers, 'webhook-signature': signatures.join(' ') },
    body,
    now,
  });

  it.each([
    ['its public key', request(key.text, key.signature)],
    ['a key that was pasted in quotes', request(`"${key.text}"\n`, key.signature)],
    ['the new key of a rotation', request(key.text, other.signature, key.signature)],
    ['the key while changing over', request(key.text, hmac, key.signature)],
    ['the secret while changing over', request(secret, hmac, key.signature)],
    ['both before changing over', request([secret, key.text], hmac)],
    ['both after changing over', request([secret, key.text], key.signature)],
    ['a signature after a malformed one', request(key.text, 'v1a,', 'v1a,AAAA', key.signature)],
  ])('accepts %s', (_, options) => {
    expect(verify(options)).toMatchObject({ id: 'evt_1', body });
  });

  it.each([
    ['another key', request(other.text, key.signature)],
    ['a changed body', { ...request(key.text, key.signature), body: `${body} ` }],
    ['a fifth signature', request(key.text, ...Array<string>(4).fill(other.signature), key.signature)],
  ])('refuses %s', (_, options) => {
    expectRefused(options, 'wrong_signature', 401);
  });

  it('says when the receiver has the wrong kind of key', () => {
    expect(() => verify(request(secret, key.signature))).toThrow('has no public key');
    expect(() => verify(request(key.text, hmac))).toThrow('has only a public key');
  });

  it.each([STANDARD, PLAIN])('never takes a public key as an HMAC secret, with %s', (scheme) => {
    for (const text of [key.text, `"${key.text}"`, ` ${key.text}\n`]) {
      expectRefused({ ...signed(scheme, body, text), secret: [text, newSecret()] }, 'wrong_signature', 401);
    }
    for (const text of [`KEY=${key.text}`, `${key.text},${other.text}`, key.text.slice(0, -5), 'whsk_AAAA']) {
      expectRefused({ ...signed(scheme), secret: text }, 'invalid_secret', 500);
    }
  });
});

describe('a batch', () => {
  const members = [
    { id: 'evt_1', body },
    {
      id: 'a"b\\',
      body: '{"event_id":"a\\"b\\\\","type":"a.b","data":{ "id": "],[{\\"\\\\", "0": [1.10, {}] }}',
    },
    { id: 'hookline_test_1', body: '{"id":"hookline_test_1","type":"a.b","test":true,"data":"🎉"}' },
  ];
  function signedBatch(events: typeof members, scheme = STANDARD) {
    const batch = batchOf(events.map(({ id, body }) => ({ id, body: Buffer.from(body) })));
    return signed(scheme, batch.body.toString(), secret, batch.id);
  }

  it('gives each event with its own id, bytes and test mark', () => {
    const [first, second, third] = members.map((one) => ({ ...one, event: JSON.parse(one.body) as unknown }));

    expect(verifyAll(signedBatch(members))).toEqual([first, second, { ...third, test: true }]);
  });

  it('is taken by verify() only if it has one event, and is otherwise sent back to be halved', () => {
    expect(verify(signedBatch(members.slice(2)))).toMatchObject({ ...members[2], test: true });
    expectRefused(signedBatch(members), 'unexpected_batch', 422);
  });

  it('is never read into data that is an array, whatever an unsigned header says', () => {
    const data = `[${body},${body}]`;

    expect(verifyAll(signed(STANDARD, data))).toMatchObject([{ id: 'evt_1', body: data }]);
    expectRefused(signedBatch(members, PLAIN), 'invalid_body', 400);
  });

  it.each(['[]', '{}', '[1]', '[{"data":1}]'])('is refused with the body %s', (text) => {
    expectRefused(signed(STANDARD, text, secret, 'hookline_batch_1'), 'invalid_body', 400);
  });
});
