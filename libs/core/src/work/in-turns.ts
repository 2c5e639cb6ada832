import { Budget, TOO_COSTLY, type Steps, type TooCostly } from './steps.js';

/** About 1 ms. */
const STEPS_PER_SLICE = 50_000;

/** About 4 s. It is for a caller who waits for an answer, and could be told that there is none. */
export const STEPS_PER_REQUEST = 200_000_000;

/** Runs tasks one at a time. Tenants take turns, and each one's tasks keep their order. */
export class TenantQueue {
  /** A Map keeps the order of insertion, so the first tenant is the one whose turn it is. */
  private readonly waiting = new Map<string, (() => Promise<void>)[]>();

  run<Result>(tenant: string, task: () => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      const isIdle = this.waiting.size === 0;
      const tasks = this.waiting.get(tenant) ?? [];
      tasks.push(() => task().then(resolve, reject));
      this.waiting.set(tenant, tasks);
      if (isIdle) void this.drain();
    });
  }

  private async drain(): Promise<void> {
    for (const [tenant, tasks] of this.waiting) {
      await tasks.shift()?.();
      this.waiting.delete(tenant);
      if (tasks.length > 0) this.waiting.set(tenant, tasks);
    }
  }
}

/** One for the process, so that the event loop runs between any two slices, however many computations wait. */
const slices = new TenantQueue();

/** Runs one short piece of work in the tenant's next turn. */
export function inTurn<Result>(tenant: string, work: () => Result, signal?: AbortSignal): Promise<Result> {
  return slices.run(tenant, async () => {
    await new Promise((resolve) => setImmediate(resolve));
    signal?.throwIfAborted();
    return work();
  });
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
