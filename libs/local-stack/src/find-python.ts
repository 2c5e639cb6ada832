import { execa } from 'execa';
import which from 'which';

const CHECK = 'import ensurepip, sys, venv; assert sys.version_info >= (3, 11)';

/** A Python that can make a virtual environment. Debian's cannot until another package is installed. */
export async function findPython(): Promise<string | undefined> {
  for (const python of (await which('python3', { nothrow: true, all: true })) ?? []) {
    if (!(await execa(python, ['-c', CHECK], { reject: false })).failed) return python;
  }
  return undefined;
}
