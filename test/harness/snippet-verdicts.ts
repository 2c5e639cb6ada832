import { expect } from '@jest/globals';
import { DEFAULT_FORMAT, MINUTE, newSecret, signedHeaders, signingKeysOf } from '#core';
import { eventually } from './eventually.js';
import { startHookline } from './hookline.js';
import { type SnippetRunner, snippetUnder } from './snippets.js';

interface Case {
  secret: string;
  headers: Record<string, string>;
  body: string;
}

export type Verdicts = Record<'true' | 'false' | 'error', Record<string, Case>>;

/** Signed properly, so that nothing but its time is wrong. */
function signedAt(time: number, request: Case): Case {
  const message = { id: request.headers['webhook-id']!, body: Buffer.from(request.body) };
  const signer = { keys: signingKeysOf(request.secret), format: DEFAULT_FORMAT, userAgent: 'test' };
  return { ...request, headers: Object.fromEntries(new Headers(signedHeaders(message, signer, time))) };
}

/** Real deliveries and altered copies of them, by the verdict that each must get. */
export async function collectVerdicts(): Promise<Verdicts> {
  const hookline = await startHookline();
  const subscribe = async (secret?: string) => {
    const { tenant, receiver, endpoint } = await hookline.subscriber(200, { secret });
    const deliver = async (): Promise<Case> => {
      const count = receiver.requests.length;
      await tenant.post({ data: { name: 'Zoë 🎉' } });
      const { headers, body } = (await receiver.received(count + 1))[count]!;
      return { secret: endpoint.secret, headers, body: body.toString() };
    };
    return { endpoint, deliver };
  };
  const { endpoint, deliver } = await subscribe();
  const real = await deliver();
  const stage = `${endpoint.path}/secret/stage`;
  const { data: staged } = await hookline.api.call<{ data: { secret: string } }>(200, 'POST', stage, {});
  const rotating = await eventually(async () => {
    const request = await deliver();
    expect(request.headers).toHaveProperty('x-webhook-signature-next');
    return request;
  });

  return {
    true: {
      'a delivery': real,
      'an imported secret': await (await subscribe('an imported secret, with no prefix')).deliver(),
      'the old secret in a rotation': rotating,
      'the new secret in a rotation': { ...rotating, secret: staged.secret },
      'a recent timestamp': signedAt(Date.now() - MINUTE, real),
    },
    false: {
      'a changed body': { ...real, body: real.body.replace('Zoë', 'Zoe') },
      'an old timestamp': signedAt(Date.now() - 6 * MINUTE, real),
      'a future timestamp': signedAt(Date.now() + 10 * MINUTE, real),
      'another secret': { ...rotating, secret: newSecret() },
      'no headers': { ...real, headers: {} },
    },
    error: { 'an empty secret': signedAt(Date.now(), { ...real, secret: '' }) },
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
