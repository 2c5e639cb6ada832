import { mkdir, mkdtemp, rm, utimes } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, it } from '@jest/globals';
import { demoDirectory, devDirectory, findRunningDev, recordRunningDev } from './dev-directory.js';

const ALIVE = process.pid;
/** Higher than any system's process ids. */
const DEAD = 2 ** 30;

let folder: string;

beforeEach(async () => {
  folder = await mkdtemp(join(tmpdir(), 'hookline-dev-'));
  process.env.HOOKLINE_DEV_DIR = folder;
  await mkdir(demoDirectory());
});

afterEach(async () => {
  delete process.env.HOOKLINE_DEV_DIR;
  await rm(folder, { recursive: true });
});

it.each([
  ['the later of two that run', ALIVE, ALIVE, 'demo'],
  ['the earlier if the later was killed', ALIVE, DEAD, 'dev'],
  ['none if both were killed', DEAD, DEAD, undefined],
])('finds %s', async (_, devPid, demoPid, found) => {
  await recordRunningDev(devDirectory(), { url: 'dev', key: 'k', pid: devPid, variables: {} });
  await utimes(join(devDirectory(), 'running.json'), 1, 1);
  await recordRunningDev(demoDirectory(), { url: 'demo', key: 'k', pid: demoPid, variables: {} });

  expect((await findRunningDev())?.url).toBe(found);
});
