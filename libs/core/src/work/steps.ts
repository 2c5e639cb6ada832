// Work whose cost a tenant controls is counted in steps of roughly 20 ns. Steps, unlike time, do not depend on load.

/** A computation that can pause. It calls `spend` as it goes, and yields when that says so. */
export type Steps<Result> = Generator<void, Result, void>;

export const TOO_COSTLY = Symbol('too costly');
export type TooCostly = typeof TOO_COSTLY;

/** About 2 ms. */
const STEPS_AT_ONCE = 100_000;

/** What remains of the budget that is in use. Only synchronous code runs under one, so they cannot get mixed up. */
let stepsLeft = Infinity;

class OverBudget extends Error {}
const overBudget = new OverBudget('The budget of steps is used up');

/** Tells whether the budget is now used up. */
export function spend(steps: number): boolean {
  return (stepsLeft -= steps) < 0;
}

/** For code that cannot pause. It ends the surrounding `Budget.run` if the budget is used up. */
export function spendOrStop(steps: number): void {
  if (spend(steps)) throw overBudget;
}

/** A number of steps, which several computations can share. */
export class Budget {
  private steps: number;

  constructor(private readonly size = STEPS_AT_ONCE) {
    this.steps = size;
  }

  get isUsedUp(): boolean {
    return this.steps < 0;
  }

  /** It never grows past its first size, so saved steps cannot add up to one long stretch. */
  topUp(steps: number): void {
    this.steps = Math.min(this.steps + steps, this.size);
  }

  spend(steps: number): void {
    this.steps -= steps;
  }

  /** Runs the work until it ends or pauses. After `TOO_COSTLY`, another budget can go on with it. */
  attempt<Result>(work: Steps<Result>): Result | TooCostly {
    return this.run(() => {
      const { done, value } = work.next();
      return done ? value : TOO_COSTLY;
    });
  }

  /** Runs work that calls `spendOrStop`. */
  run<Result>(work: () => Result): Result | TooCostly {
    const outer = stepsLeft;
    stepsLeft = this.steps;
    try {
      return work();
    } catch (error) {
      if (error === overBudget) return TOO_COSTLY;
      throw error;
    } finally {
      this.steps = stepsLeft;
      stepsLeft = outer;
    }
  }
}
