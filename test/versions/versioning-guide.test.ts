import { expect, test } from '@jest/globals';
import { cliFor } from '../harness/cli.js';
import { installHookline } from '../harness/index.js';
import { expectSuccess, startBlock } from '../harness/manual-commands.js';
import { codeBlocks } from '../harness/manual.js';

const GUIDE = 'docs/versioning.md';

test('the guide to versioning does what it says', async () => {
  const [before, after] = codeBlocks(GUIDE, 'dotenv').map((line) =>
    Object.fromEntries([line.trim().split('=') as [string, string]]),
  );
  const [describe, pin, addShape, publish, compare, move, ...others] = codeBlocks(GUIDE, 'sh');
  const [body, comparison] = codeBlocks(GUIDE, 'text');
  expect(others).toEqual([]);

  const hookline = await installHookline();
  await hookline.start(undefined, before);
  const subscriber = await hookline.subscriber();
  const { tenant, receiver, endpoint } = subscriber;
  const run = async (block: string) => {
    const terminal = (await cliFor(hookline)).with({
      HOOKLINE_URL: hookline.running()[0]!.url,
      KEY: hookline.adminKey,
      ID: endpoint.id,
    });
    const running = startBlock(hookline, terminal, block, subscriber);
    await expectSuccess(block, running);
    return running.stdout;
  };

  for (const block of [describe!, pin!, addShape!]) await run(block);
  const unchanged = { id: 2, amount: 5, currency: 'EUR' };
  await endpoint.reaches(await tenant.post({ type: 'payment.paid', data: unchanged }), 'delivered');

  await hookline.stop();
  await hookline.start(undefined, after);
  await run(publish!);
  await receiver.received(2);
  expect(await run(compare!)).toBe(comparison);
  await run(move!);

  const [old, converted, tested] = (await receiver.received(3)).map((request) => String(request.body));
  expect(JSON.parse(old!)).toMatchObject({ api_version: '2026-01-01', data: unchanged });
  expect(converted).toBe(body!.trim());
  expect(JSON.parse(tested!)).toMatchObject({ api_version: '2027-01-01', data: { amount: { value: 4200 } } });
});
