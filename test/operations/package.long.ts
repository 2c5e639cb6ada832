import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { AdminClient } from '@hookline/sdk';
import { Cli } from '../harness/cli.js';
import { eventually, installHookline, temporaryDirectory } from '../harness/index.js';
import { inCheckout } from '../harness/manual.js';

let project: string;

const npm = (...args: string[]) => execa('npm', args, { cwd: project });

beforeAll(async () => {
  project = await temporaryDirectory();
  // Its scripts would replace the build that the other tests are running.
  await npm('pack', '--ignore-scripts', inCheckout(''));
  const [tarball] = await readdir(project);
  await writeFile(join(project, 'package.json'), '{}');
  await npm('install', '--prefer-offline', '--no-audit', '--no-fund', `./${tarball!}`);
}, 240_000);

test("it holds its licence and the console's, and no test, source or map", async () => {
  const installed = join(project, 'node_modules/hookline');
  const files = await readdir(installed, { recursive: true });
  const own = files.filter((file) => !file.startsWith('node_modules'));
  expect(own.filter((file) => /\.(map|tsx?|test\.js|e2e\.js)$|\/test\//.test(file))).toEqual([]);
  expect(await readFile(join(installed, 'LICENSE'), 'utf8')).toContain('MIT License');
  expect(await readFile(join(installed, 'dist/apps/console/licences.md'), 'utf8')).toContain('react-dom');
});

test('its `hookline dev` delivers a webhook, runs a script and serves the console', async () => {
  const { settings, adminKey: key } = await installHookline();
  const cli = new Cli(project, settings, join(project, 'node_modules/.bin/hookline'));
  const dev = cli.with({ NODE_DEBUG: 'esm' }).start('dev');
  await dev.says('Hookline is ready.');
  const url = /API +(\S+)/.exec(dev.stdout)![1]!;
  const api = new AdminClient({ url, key });

  const listener = cli.start('listen');
  await eventually(async () => expect((await api.get('/api/webhooks')).data).toHaveLength(1));
  await cli.text('publish', 'order.completed', '--data', '"from the package"');
  await listener.says('verified');
  await listener.says('from the package');

  // Node names each module that it loads, and the script engine must wait for the first script.
  expect(dev.stderr.includes('sandbox/engine.js')).toBe(false);
  const transform = 'const handler = (webhook) => ({ payload: [webhook.eventType] });';
  const tried = await api.post('/api/transform-preview', { body: { transform } });
  expect(tried.data).toMatchObject({ result: 'done', body: '["test.ping"]' });
  await eventually(() => expect(dev.stderr.includes('sandbox/engine.js')).toBe(true));

  const page = await (await fetch(`${url}/console/`)).text();
  const script = await fetch(new URL(/<script[^>]* src="(.+?)"/.exec(page)![1]!, `${url}/console/`));
  expect(script.headers.get('content-type')).toContain('javascript');
  expect(await script.text()).not.toBe('');

  await listener.interrupt();
  expect(await dev.interrupt()).toMatchObject({ code: 0 });
});
