import { createPublicKey, generateKeyPairSync, verify } from 'node:crypto';
import { describe, expect, test } from '@jest/globals';
import { Webhook as StandardWebhook, WebhookAsymmetricSigner } from 'standardwebhooks';
import { Webhook as SvixWebhook } from 'svix';
import { verify as verifyWithSdk } from '@hookline/sdk/verify';
import {
  columnsHolding,
  expectProblem,
  expectSigned,
  type Hookline,
  type Subscriber,
} from '../../harness/index.js';
import type { ReceivedRequest } from '../../harness/receiver.js';

interface Shown {
  secret: string;
  signature: string;
  public_key: string | null;
  staged_secret: { signature: string; public_key: string | null } | null;
}

function isSignedBy(publicKey: string | null, { headers, body }: ReceivedRequest): boolean {
  const x = Buffer.from(publicKey!.replace('whpk_', ''), 'base64').toString('base64url');
  const key = createPublicKey({ format: 'jwk', key: { kty: 'OKP', crv: 'Ed25519', x } });
  const content = Buffer.concat([
    Buffer.from(`${headers['webhook-id']}.${headers['webhook-timestamp']}.`),
    body,
  ]);
  return headers['webhook-signature']!.split(' ').some(
    (one) => one.startsWith('v1a,') && verify(null, content, key, Buffer.from(one.slice(4), 'base64')),
  );
}

function newPair(): { seed: Buffer; publicKey: Buffer } {
  const { d, x } = generateKeyPairSync('ed25519').privateKey.export({ format: 'jwk' });
  return { seed: Buffer.from(d!, 'base64url'), publicKey: Buffer.from(x!, 'base64url') };
}

const whsk = (...parts: Buffer[]) => `whsk_${Buffer.concat(parts).toString('base64')}`;
const versionsOf = ({ headers }: ReceivedRequest) =>
  headers['webhook-signature']!.split(' ').map((one) => one.split(',')[0]);

async function nextRequest({ endpoint, receiver }: Subscriber): Promise<ReceivedRequest> {
  await endpoint.ping();
  return receiver.requests.at(-1)!;
}

export function describeSignatures(hookline: () => Hookline): void {
  const call = async (method: string, path: string, body?: object) =>
    (await hookline().api.call<{ data: Shown }>(200, method, path, body)).data;

  describe('Ed25519', () => {
    test('a delivery has v1a alone, and the API shows only the public key', async () => {
      const { tenant, receiver, endpoint } = await hookline().subscriber(200, { signature: 'ed25519' });
      const shown = await call('GET', endpoint.path);
      expect(shown).toMatchObject({ signature: 'ed25519', public_key: endpoint.secret });
      expect(endpoint.secret).toMatch(/^whpk_[\w+/]{43}=$/);
      expect(await call('PATCH', endpoint.path, { ...shown, secret: endpoint.secret })).toEqual(shown);

      const id = await tenant.post();
      const [request] = await receiver.received(1);
      expect(versionsOf(request!)).toEqual(['v1a']);
      expect(isSignedBy(shown.public_key, request!)).toBe(true);
      expect(request!.headers).not.toHaveProperty('x-webhook-signature');
      expect(verifyWithSdk({ ...request!, secret: endpoint.secret }).id).toBe(id);
    });

    test('changing over, rotating and changing back each send both signatures meanwhile', async () => {
      const subscriber = await hookline().subscriber(200, { format: 'svix' });
      const { path, secret } = subscriber.endpoint;

      const staged = await call('PATCH', path, { signature: 'ed25519' });
      expect(staged).toMatchObject({
        signature: 'hmac',
        public_key: null,
        staged_secret: { signature: 'ed25519' },
      });
      for (const repeat of [staged, { signature: 'ed25519' }]) {
        expect(await call('PATCH', path, repeat)).toEqual(staged);
      }
      const first = staged.staged_secret!.public_key;
      let request = await nextRequest(subscriber);
      expectSigned(request, secret);
      new SvixWebhook(secret).verify(request.body, request.headers);
      expect(isSignedBy(first, request)).toBe(true);
      expect(await call('POST', `${path}/secret/activate`)).toMatchObject({
        signature: 'ed25519',
        public_key: first,
      });

      const { secret: second } = await call('POST', `${path}/secret/stage`);
      request = await nextRequest(subscriber);
      expect([isSignedBy(first, request), isSignedBy(second, request)]).toEqual([true, true]);
      await call('POST', `${path}/secret/activate`);
      expect(isSignedBy(first, await nextRequest(subscriber))).toBe(false);

      expectProblem(await hookline().api.request('PATCH', path, { signature: 'hmac' }), 400, 'signature');
      const { secret: third } = await call('POST', `${path}/secret/stage`, { signature: 'hmac' });
      request = await nextRequest(subscriber);
      expect(isSignedBy(second, request)).toBe(true);
      expectSigned(request, third);
      await call('POST', `${path}/secret/activate`);
      request = await nextRequest(subscriber);
      expect(versionsOf(request)).toEqual(['v1']);
      new StandardWebhook(third).verify(request.body, request.headers);
    });

    test("Svix's key pair, and a Standard Webhooks library's seed, keep their public key", async () => {
      const { seed, publicKey } = newPair();
      const wanted = new WebhookAsymmetricSigner(whsk(seed)).publicKey();
      const subscriber = await hookline().subscriber(200, { secret: ` "${whsk(seed)}"\n` });
      expect(subscriber.endpoint.secret).toBe(wanted);

      const row = {
        tenant: subscriber.tenant.name,
        url: subscriber.receiver.url,
        events: ['*'],
        secret: whsk(seed, publicKey),
      };
      expect(await call('POST', '/api/webhooks/import', { webhooks: [row] })).toMatchObject([
        { result: 'unchanged' },
      ]);
      expect(isSignedBy(wanted, await nextRequest(subscriber))).toBe(true);
      expect(await columnsHolding(hookline(), seed.toString('base64').slice(0, 40))).toEqual([]);
    });

    test('a key that cannot sign, or does not fit, is refused', async () => {
      const { tenant, receiver, endpoint } = await hookline().subscriber(200, { signature: 'ed25519' });
      const { seed } = newPair();
      for (const [fields, words] of [
        [{ secret: endpoint.secret }, 'public Ed25519 key'],
        [{ secret: whsk(seed, newPair().publicKey) }, 'not the public key'],
        [{ secret: whsk(seed), signature: 'hmac' }, 'must be ed25519'],
        [{ secret: 'an HMAC secret of some length', signature: 'ed25519' }, 'must be hmac'],
        [{ signature: 'ed25519', format: 'github' }, 'its own signature header'],
      ] as const) {
        const webhook = { tenant: tenant.name, url: receiver.url, events: ['*'], ...fields };
        const response = await hookline().api.request('POST', '/api/webhooks', webhook);
        expectProblem(response, 400);
        expect(response.text).toContain(words);
      }
      expectProblem(
        await hookline().api.request('PATCH', endpoint.path, { format: 'github' }),
        400,
        'format',
      );
    });
  });

  test('a format can name a charset, and one without it sends none', async () => {
    const subscriber = await hookline().subscriber(200, { format: 'svix' });
    expect((await nextRequest(subscriber)).headers['content-type']).toBe('application/json');
    await subscriber.endpoint.update({ format: { charset: 'utf-8' } });
    expect((await nextRequest(subscriber)).headers['content-type']).toBe('application/json; charset=utf-8');
    const latin = { format: { charset: 'iso-8859-1' } };
    expectProblem(await hookline().api.request('PATCH', subscriber.endpoint.path, latin), 400, 'format');
  });
}
