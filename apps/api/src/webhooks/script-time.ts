import { SECOND } from '#core';
import type { Caller } from '../access/caller.js';
import { Problem } from '../http/problem.js';

const LONGEST_WAIT_MS = 10 * SECOND;

/**
 * For a call that runs scripts, which can wait long behind their tenant's others. The call gives up its turn meanwhile,
 * so do not use this within a transaction.
 */
export function withScriptTime<Result>(
  caller: Caller,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const signal = AbortSignal.timeout(LONGEST_WAIT_MS);
  return caller.outOfTurn(() =>
    work(signal).catch((error: unknown) => {
      if (error !== signal.reason) throw error;
      throw new Problem(503, "the tenant's scripts are busy; try again later").retryAfter(5);
    }),
  );
}
