import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { lock } from 'proper-lockfile';

const STALE_MS = 5000;
const RETRY_MS = 250;

/** Takes `directory` for this process alone, and returns the function that gives it back. */
export async function claimDirectory(directory: string): Promise<() => Promise<void>> {
  await mkdir(directory, { recursive: true, mode: 0o700 });
  let held = true;
  try {
    const release = await lock(directory, {
      lockfilePath: join(directory, 'lock'),
      stale: STALE_MS,
      update: 1000,
      // Long enough for the lock of a killed process to go stale.
      retries: { retries: (STALE_MS + 2000) / RETRY_MS, factor: 1, minTimeout: RETRY_MS },
      // Losing the lock need not end the process: the servers' process ids still keep a second stack off their data.
      onCompromised: () => (held = false),
    });
    return async () => {
      if (!held) return;
      held = false;
      await release();
    };
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ELOCKED') throw error;
    throw new Error(`${directory} is in use by another Hookline. Stop that one, or set HOOKLINE_DEV_DIR.`, {
      cause: error,
    });
  }
}
