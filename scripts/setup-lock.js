import { mkdirSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

// A symbolic link whose target is the holder's process id: one call both takes the lock and records its holder.
const LOCK = '.hookline/setup.lock';

/**
 * Runs `work` once no other process is setting up this checkout.
 * @param {() => void} work
 * @returns {Promise<void>}
 */
export async function withSetupLock(work) {
  mkdirSync(dirname(LOCK), { recursive: true, mode: 0o700 });
  for (let tries = 1; !tryToLock(); tries++) {
    if (tries === 10) console.error(`Waiting for another process to finish setting up (${LOCK})…`);
    await sleep(200);
  }
  try {
    work();
  } finally {
    rmSync(LOCK, { force: true });
  }
}

/** @returns {boolean} */
function tryToLock() {
  const refusal = errorCodeOf(() => symlinkSync(String(process.pid), LOCK));
  if (refusal === undefined) return true;
  if (refusal !== 'EEXIST') throw new Error(`Cannot create ${LOCK}: ${refusal}`);
  if (holderIsGone()) rmSync(LOCK, { force: true });
  return false;
}

/** @returns {boolean} */
function holderIsGone() {
  let holder = 0;
  const outcome = errorCodeOf(() => {
    holder = Number(readlinkSync(LOCK));
    process.kill(holder, 0);
  });
  // A restarted container gives out the same process ids again.
  return outcome === 'ESRCH' || holder === process.pid;
}

/**
 * @param {() => void} action
 * @returns {string | undefined}
 */
function errorCodeOf(action) {
  try {
    action();
    return undefined;
  } catch (error) {
    return /** @type {NodeJS.ErrnoException} */ (error).code;
  }
}
