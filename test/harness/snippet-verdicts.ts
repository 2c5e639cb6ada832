import { expect } from '@jest/globals';
import { DEFAULT_FORMAT, MINUTE, newSecret, publicKeyOf, signedHeaders, signingKeysOf } from '#core';
import { eventually } from './eventually.js';
import { startHookline, type Hookline } from './hookline.js';
import { type SnippetRunner, snippetUnder } from './snippets.js';

interface Case {
  secret: string;
  headers: Record<string, string>;
  body: string;
}

export type Signature = 'hmac' | 'ed25519';
export type Verdicts = Record<'true' | 'false' | 'error', Record<string, Case>>;

/** Signed properly, so that nothing but its time is wrong. */
function signedWith(secret: string, time: number, request: Case): Case {
  const message = { id: request.headers['webhook-id']!, body: Buffer.from(request.body) };
  const signer = { keys: signingKeysOf(secret), format: DEFAULT_FORMAT, userAgent: 'test' };
  return { ...request, headers: Object.fromEntries(new Headers(signedHeaders(message, signer, time))) };
}

/** Real deliveries and altered copies of them, by the verdict that each must get. */
export async function collectVerdicts(): Promise<Record<Signature, Verdicts>> {
  const hookline = await startHookline();
  const [hmac, ed25519] = await Promise.all([
    verdictsFor(hookline, 'hmac'),
    verdictsFor(hookline, 'ed25519'),
  ]);
  return { hmac, ed25519 };
}

async function verdictsFor(hookline: Hookline, signature: Signature): Promise<Verdicts> {
  const subscribe = async (secret: string) => {
    const { tenant, receiver, endpoint } = await hookline.subscriber(200, { secret });
    const deliver = async (): Promise<Case> => {
      const count = receiver.requests.length;
      await tenant.post({ data: { name: 'Zoë 🎉' } });
      const { headers, body } = (await receiver.received(count + 1))[count]!;
      return { secret: endpoint.secret, headers, body: body.toString() };
    };
    return { endpoint, deliver };
  };
  const signingSecret = newSecret(signature);
  const signedAt = (time: number) => signedWith(signingSecret, time, real);
  const { endpoint, deliver } = await subscribe(signingSecret);
  const real = await deliver();
  const stage = `${endpoint.path}/secret/stage`;
  const { data: staged } = await hookline.api.call<{ data: { secret: string } }>(200, 'POST', stage, {});
  const rotating = await eventually(async () => {
    const request = await deliver();
    expect(request.headers['webhook-signature']).toContain(' ');
    return request;
  });
  const publicKey = publicKeyOf(newSecret('ed25519'))!;
  const ofOtherKind = signature === 'hmac' ? publicKey : newSecret();
  const forgedWith = (secret: string) => ({ ...signedWith(secret, Date.now(), real), secret });

  return {
    true: {
      'a delivery': real,
      ...(signature === 'hmac' && {
        'an imported secret': await (await subscribe('an imported secret, with no prefix')).deliver(),
      }),
      'the old secret in a rotation': rotating,
      'the new secret in a rotation': { ...rotating, secret: staged.secret },
      'a recent timestamp': signedAt(Date.now() - MINUTE),
    },
    false: {
      'a changed body': { ...real, body: real.body.replace('Zoë', 'Zoe') },
      'an old timestamp': signedAt(Date.now() - 6 * MINUTE),
      'a future timestamp': signedAt(Date.now() + 10 * MINUTE),
      'another secret': { ...rotating, secret: signature === 'hmac' ? newSecret() : publicKey },
      'no headers': { ...real, headers: {} },
    },
    error: { 'an empty secret': forgedWith(''), 'the other kind of key': forgedWith(ofOtherKind) },
  };
}

export async function expectVerdicts(heading: string, run: SnippetRunner, verdicts: Verdicts): Promise<void> {
  const cases = Object.entries(verdicts).flatMap(([verdict, requests]) =>
    Object.entries(requests).map(([name, request]) => ({ name, verdict, ...request })),
  );

  const { stdout } = await run(await snippetUnder('docs/receiving.md', heading), JSON.stringify(cases));

  expect(stdout.split('\n').map((verdict, index) => [cases[index]?.name, verdict])).toEqual(
    cases.map(({ name, verdict }) => [name, verdict]),
  );
}
