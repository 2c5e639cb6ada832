import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { userCache } from './user-cache.js';

export function findUnpacked(command: string): string | undefined {
  const path = join(userCache(), 'bin', command);
  return existsSync(path) ? path : undefined;
}

/** Takes one program out of a Debian package into the user's cache, and runs none of the package's scripts. */
export async function unpackProgram(debianPackage: string, command: string): Promise<void> {
  const programs = join(userCache(), 'bin');
  await mkdir(programs, { recursive: true });
  const workshop = await mkdtemp(join(userCache(), 'unpack-'));
  try {
    const run = execa({ cwd: workshop, stdin: 'ignore' });
    await run('apt-get', ['download', debianPackage]);
    await run('dpkg-deb', ['--extract', ...(await readdir(workshop)), 'files']);
    await rename(join(workshop, 'files', 'usr', 'bin', command), join(programs, command));
  } finally {
    await rm(workshop, { recursive: true, force: true });
  }
}
