import { findRunningDev } from '../dev-directory.js';
import type { Variables } from '../partial-settings.js';

export type Target = 'environment' | 'dev';

/** The process's own environment, unless that names no server and a `hookline dev` runs in this folder. */
export async function chooseEnvironment(): Promise<{ target: Target; variables: Variables }> {
  const namesServer = [process.env.DATABASE_URL, process.env.KAFKA_BROKERS].some((value) => value?.trim());
  const dev = namesServer ? undefined : await findRunningDev();
  // One that was killed leaves its record behind.
  return dev && isAlive(dev.pid)
    ? { target: 'dev', variables: dev.variables }
    : { target: 'environment', variables: process.env };
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
