import { hash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { pathOf } from './programs.js';
import { userCache, withUserLock } from './user-cache.js';

/** The Python of a virtual environment with the packages in a requirements file. It is made once for each user. */
export async function pythonWith(requirements: string): Promise<string> {
  const name = `python-${hash('sha256', await readFile(requirements)).slice(0, 12)}`;
  const folder = join(userCache(), name);
  const [python, finished] = [join(folder, 'bin', 'python'), join(folder, 'finished')];
  await withUserLock(name, async () => {
    // `python` is a link, which breaks when the system's Python is replaced.
    if (existsSync(python) && existsSync(finished)) return;
    await execa(await pathOf('python'), ['-m', 'venv', '--clear', folder]);
    await execa(python, ['-m', 'pip', 'install', '--quiet', '--requirement', requirements]);
    await writeFile(finished, '');
  });
  return python;
}
