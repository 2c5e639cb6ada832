import { Pacer } from './pacer.js';
import { Budget, TOO_COSTLY, type Steps, type TooCostly } from './steps.js';

/** About 1 ms. */
const STEPS_PER_SLICE = 50_000;

/** About 4 s. It bounds the matching that one API call may ask for. */
export const STEPS_PER_REQUEST = 200_000_000;

/** One for the process, so that the event loop runs between any two slices, however many computations wait. */
const slices = new Pacer();

/** Runs one short piece of work in the tenant's next turn. */
export async function inTurn<Result>(
  tenant: string,
  work: () => Result,
  signal?: AbortSignal,
): Promise<Result> {
  await slices.turn(tenant, 1, signal);
  signal?.throwIfAborted();
  return work();
}

/** Finishes work of any cost, a slice at a time, in the tenant's turns. */
export function inTurns<Result>(tenant: string, work: Steps<Result>, signal?: AbortSignal): Promise<Result> {
  return attemptInTurns(tenant, work, new Budget(Infinity), signal) as Promise<Result>;
}

/** Like `inTurns`, but it gives up once the budget is used up. */
export async function attemptInTurns<Result>(
  tenant: string,
  work: Steps<Result>,
  budget: Budget,
  signal?: AbortSignal,
): Promise<Result | TooCostly> {
  const runSlice = (): Result | TooCostly => new Budget(STEPS_PER_SLICE).attempt(work);
  while (!budget.isUsedUp) {
    const result = await inTurn(tenant, runSlice, signal);
    if (result !== TOO_COSTLY) return result;
    budget.spend(STEPS_PER_SLICE);
  }
  return TOO_COSTLY;
}
