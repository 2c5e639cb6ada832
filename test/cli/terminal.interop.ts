import { expect, test } from '@jest/globals';
import { cliFor } from '../harness/cli.js';
import { eventually, startHookline } from '../harness/index.js';

// Other systems' `script` takes other options.
const onLinux = process.platform === 'linux' ? test : test.skip;

onLinux('a terminal is asked and shown a bar, and Ctrl-C leaves the job to be cancelled', async () => {
  const hookline = await startHookline();
  const cli = await cliFor(hookline);
  const { tenant, endpoint } = await hookline.subscriber(400);
  await endpoint.allReach(await tenant.publishMany(6), 'dead');
  // Only three seconds' worth is queued ahead, so the job cannot finish.
  await endpoint.update({ paused: true, rate_limit: 1 });
  const answering = async (answer: string) => {
    const replay = cli.startOnTerminal('dlq', 'replay', '--webhook', endpoint.id);
    await replay.says('This will replay 6 dead letters. Go on? [y/N]');
    replay.child.stdin.write(answer);
    return replay;
  };

  expect(await (await answering('\n')).ended).toMatchObject({ code: 1 });
  expect(await endpoint.deliveries('dead')).toHaveLength(6);

  const replay = await answering('y\n');
  await eventually(() => expect(replay.stdout).toMatch(/Replaying █+░+ 3\/6/));
  replay.child.stdin.write('\u0003');
  const { code, stdout } = await replay.ended;
  expect(code).toBe(130);
  const [, job] = /hookline jobs cancel (\w+)/.exec(stdout)!;
  expect(await cli.text('jobs', 'cancel', job!)).toBe(`Cancelled ${job!}. Queued 3 of 6 dead letters.\n`);
});
