import { existsSync } from 'node:fs';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';

/** How the other commands reach the `hookline dev` of the same folder. */
export interface RunningDev {
  url: string;
  key: string;
  tenant?: string;
  pid: number;
  /** The settings that it runs with. */
  variables: Record<string, string | undefined>;
}

/** Where `hookline dev` keeps its data and keys. */
export function devDirectory(): string {
  const { HOOKLINE_DEV_DIR = '' } = process.env;
  return resolve(HOOKLINE_DEV_DIR === '' ? '.hookline' : HOOKLINE_DEV_DIR);
}

export async function recordRunningDev(running: RunningDev): Promise<void> {
  await writeFile(runningFile(), JSON.stringify(running), { mode: 0o600 });
}

export async function forgetRunningDev(): Promise<void> {
  await rm(runningFile(), { force: true });
}

export async function findRunningDev(): Promise<RunningDev | undefined> {
  if (!existsSync(runningFile())) return undefined;
  return JSON.parse(await readFile(runningFile(), 'utf8')) as RunningDev;
}

function runningFile(): string {
  return join(devDirectory(), 'running.json');
}
