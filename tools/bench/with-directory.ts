import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Runs work with a temporary directory, and then removes it. */
export async function withDirectory<Outcome>(
  work: (directory: string) => Promise<Outcome>,
): Promise<Outcome> {
  const directory = await mkdtemp(join(tmpdir(), 'hookline-bench-'));
  return work(directory).finally(() => rm(directory, { recursive: true, force: true }));
}
