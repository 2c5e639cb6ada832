import { Budget, TOO_COSTLY, inTurn, type EventContent, type FieldProblem, type TooCostly } from '#core';
import { ValidationWorker } from '../schemas/validation-worker.js';
import { Validator } from '../schemas/validator.js';

/** A longer schema takes too long to compile, so it is only ever used on other threads. */
const LONGEST_COMPILED_HERE = 16_384;
/** Parsing a larger body cannot be done at once either. */
const LARGEST_BODY_HERE = 256 * 1024;
const STEPS_TO_COMPILE_A_CHARACTER = 100;

const MOST_STEPS = 100_000_000;
const TOO_COSTLY_TO_CHECK: FieldProblem = {
  field: 'data',
  message: `takes over ${MOST_STEPS.toLocaleString('en')} steps to check against its type's schema; simplify the schema, or send less`,
};

/** An event that is merely large ends on the first, and so never waits for one that uses the whole budget. */
const quickWorker = new ValidationWorker(MOST_STEPS / 40);
const slowWorker = new ValidationWorker(MOST_STEPS);

/** The JSON Schema of one event type's `data`. It is compiled when it is first used. */
export class EventSchema {
  private validator: Validator | 'not yet' | 'not here';

  constructor(readonly text: string) {
    this.validator = text.length > LONGEST_COMPILED_HERE ? 'not here' : 'not yet';
  }

  /** Why the schema itself cannot be used, if it cannot. */
  async fault(): Promise<string | undefined> {
    return (await slowWorker.ask('', this.text)).fault;
  }

  /** The first thing that is wrong with the data, if that can be told at once. */
  attempt(event: EventContent, budget: Budget): FieldProblem | undefined | TooCostly {
    if (this.validator === 'not here' || event.body.length > LARGEST_BODY_HERE || budget.isUsedUp) {
      return TOO_COSTLY;
    }
    try {
      if (this.validator !== 'not yet') return this.validator.violationIn(event, budget);
      // If compiling throws, it is not tried here again.
      this.validator = 'not here';
      this.validator = new Validator(this.text);
      const violation = this.validator.violationIn(event, budget);
      budget.spend(this.text.length * STEPS_TO_COMPILE_A_CHARACTER);
      return violation;
    } catch (error) {
      // The workers have deeper stacks.
      if (error instanceof RangeError) return TOO_COSTLY;
      throw error;
    }
  }

  /** Like `attempt`, but it always answers, and in the same way under any load. It works in the tenant's turns. */
  async check(event: EventContent, tenant: string, signal?: AbortSignal): Promise<FieldProblem | undefined> {
    const atOnce = await inTurn(tenant, () => this.attempt(event, new Budget()), signal);
    if (atOnce !== TOO_COSTLY) return atOnce;
    for (const worker of [quickWorker, slowWorker]) {
      const { violation, isTooCostly } = await worker.ask(tenant, this.text, event.body, signal);
      if (!isTooCostly) return violation;
    }
    return TOO_COSTLY_TO_CHECK;
  }
}
