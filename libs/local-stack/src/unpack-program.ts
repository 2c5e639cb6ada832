import { existsSync } from 'node:fs';
import { copyFile, mkdir, mkdtemp, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { execa } from 'execa';
import { userCache } from './user-cache.js';

export function findUnpacked(command: string): string | undefined {
  const path = join(userCache(), 'bin', command);
  return existsSync(path) ? path : undefined;
}

/** Moves what a program needs from `files`, where its packages are extracted, to `home`. Gives its launcher's lines. */
type Arrange = (files: string, home: string, command: string) => Promise<string>;

/**
 * Takes one program out of a Debian package into the user's cache, with the libraries that the machine lacks. It runs
 * none of the packages' scripts, and needs no root.
 */
export async function unpackProgram(
  debianPackage: string,
  command: string,
  arrange: Arrange = keepExecutable,
): Promise<void> {
  const home = join(userCache(), 'programs', command);
  await rm(home, { recursive: true, force: true });
  for (const folder of [home, join(userCache(), 'bin')]) await mkdir(folder, { recursive: true });
  const tempFolder = await mkdtemp(join(userCache(), 'unpack-'));
  try {
    const lines = await arrange(await extractWithLibraries(debianPackage, tempFolder), home, command);
    const launcher = `#!/bin/sh\nhome="$(dirname "$0")/../programs/${command}"\n${lines}\n`;
    await writeFile(join(tempFolder, 'launcher'), launcher, { mode: 0o755 });
    await rename(join(tempFolder, 'launcher'), join(userCache(), 'bin', command));
  } finally {
    await rm(tempFolder, { recursive: true, force: true });
  }
}

async function keepExecutable(files: string, home: string, command: string): Promise<string> {
  const wanted = new RegExp(`^usr/s?bin/${command}$|/lib[^/]+\\.so\\.\\d+$`);
  for (const file of await readdir(files, { recursive: true })) {
    if (wanted.test(file)) await copyFile(join(files, file), join(home, basename(file)));
  }
  return `export LD_LIBRARY_PATH="$home"\nexec "$home/${command}" "$@"`;
}

async function extractWithLibraries(debianPackage: string, tempFolder: string): Promise<string> {
  const run = execa({ cwd: tempFolder, stdin: 'ignore', env: { LC_ALL: 'C' } });
  // Apt gets package lists of its own, since only root may update the machine's, and a fresh image has none.
  await mkdir(join(tempFolder, 'lists', 'partial'), { recursive: true });
  const apt = ['-o', `Dir::State::Lists=${join(tempFolder, 'lists')}`, '-o', `Dir::Cache=${tempFolder}`];
  // One unreachable source fails the update, though the others may have all that is needed.
  await run('apt-get', [...apt, 'update'], { reject: false });
  const plan = await run('apt-get', [
    ...apt,
    'install',
    '--simulate',
    '--no-install-recommends',
    debianPackage,
  ]);
  // A shared library's package has its version in its name. Erlang's libraries are packages too.
  const libraries = plan.stdout.match(/(?<=^Inst )(lib\S*\d|erlang-)\S*/gm) ?? [];
  await run('apt-get', [...apt, 'download', debianPackage, ...libraries]);
  for (const file of await readdir(tempFolder)) {
    if (file.endsWith('.deb')) await run('dpkg-deb', ['--extract', file, 'files']);
  }
  return join(tempFolder, 'files');
}
