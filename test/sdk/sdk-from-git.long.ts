import { readdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { execa } from 'execa';
import { temporaryDirectory } from '../harness/index.js';
import { inCheckout } from '../harness/manual.js';

test('the committed SDK installs from a git URL, without the server, and again from the lockfile', async () => {
  const project = await temporaryDirectory();
  const run = execa({ cwd: project });
  const { stdout: commit } = await execa('git', ['rev-parse', 'HEAD']);
  const quietly = ['--prefer-offline', '--no-audit', '--no-fund'];
  await writeFile(join(project, 'package.json'), '{}');
  await run('npm', ['install', ...quietly, `git+file://${inCheckout('')}#${commit}::path:libs/sdk`]);
  await rm(join(project, 'node_modules'), { recursive: true });
  await run('npm', ['ci', ...quietly]);

  const installed = await readdir(join(project, 'node_modules'));
  expect(installed.filter((name) => /^hookline|nest|kafka|^typescript/.test(name))).toEqual([]);
  const { stdout } = await run(process.execPath, ['-p', "typeof require('@hookline/sdk/verify').verify"]);
  expect(stdout).toBe('function');
}, 300_000);
