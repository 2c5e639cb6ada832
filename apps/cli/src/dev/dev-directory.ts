import { existsSync, statSync } from 'node:fs';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';

/** How the other commands reach the `hookline dev` of the same folder. */
interface RunningDev {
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

export function demoDirectory(): string {
  return join(devDirectory(), 'demo');
}

export async function recordRunningDev(directory: string, running: RunningDev): Promise<void> {
  await writeFile(runningFile(directory), JSON.stringify(running), { mode: 0o600 });
}

export async function forgetRunningDev(directory: string): Promise<void> {
  await rm(runningFile(directory), { force: true });
}

/** Finds the `hookline dev` of this folder. If a demo runs too, it is the one that started last. */
export async function findRunningDev(): Promise<RunningDev | undefined> {
  const latestFirst = [devDirectory(), demoDirectory()]
    .map(runningFile)
    .filter((file) => existsSync(file))
    .sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs);
  for (const file of latestFirst) {
    const dev = JSON.parse(await readFile(file, 'utf8')) as RunningDev;
    // One that was killed leaves its file behind.
    if (isAlive(dev.pid)) return dev;
  }
  return undefined;
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

function runningFile(directory: string): string {
  return join(directory, 'running.json');
}
