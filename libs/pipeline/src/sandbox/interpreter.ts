import { LRUCache } from 'lru-cache';
import { Engine, Stopped, Thrown, type Snapshot, type Value } from './engine.js';
import { ExactNumbers } from './exact-numbers.js';
import { SCRIPT_NAME, TOO_DEEP, TOO_LARGE, failureOf, isTooLarge, resultOf } from './outcome.js';
import { PRELUDE } from './prelude.js';
import {
  MAX_RESULT_BYTES,
  SCRIPT_MEMORY_MIB,
  scriptFailed,
  stepsAllowedFor,
  type ScriptResult,
} from './script.js';

const CACHE_BYTES = 32 * 1024 * 1024;
const LARGEST_CACHED_HEAP = 2 * 1024 * 1024;
/** Compiling is done once, so a trial allows it more. */
const COMPILING_STEPS_PER_CHARACTER = 100;

const REASONS: Record<Stopped['limit'], string> = {
  steps: 'ran for too long, and was stopped',
  memory: `used more than ${SCRIPT_MEMORY_MIB} MiB of memory`,
  stack: TOO_DEEP,
  unknown: 'made the JavaScript engine fail',
};

export interface TextInput {
  eventType: string;
  payload: string;
}

/** `costly` says that a trial's steps were not enough. */
export type Verdict = ScriptResult<string> | { kind: 'sound' } | { kind: 'costly' };

/** Runs scripts on this thread. Each run starts from the very memory that its script's top level left. */
export class Interpreter {
  private readonly tasks: Value;
  private readonly blank: Snapshot;
  private readonly loaded = new LRUCache<string, Snapshot>({
    maxSize: CACHE_BYTES,
    sizeCalculation: ({ statics, heap }, script) => statics.length + heap.length + script.length,
  });

  static async start(): Promise<Interpreter> {
    return new Interpreter(await Engine.start());
  }

  private constructor(private readonly engine: Engine) {
    this.tasks = engine.evaluate(PRELUDE, 'prelude');
    this.blank = engine.snapshot();
  }

  /** With no input, it only checks the script. With `trialSteps`, it gives up early on a costly one. */
  run(script: string, input?: TextInput, trialSteps = Infinity): Verdict {
    const { engine } = this;
    let isTrial = false;
    try {
      const snapshot = this.loaded.get(script);
      engine.restore(snapshot ?? this.blank);
      if (!snapshot) {
        isTrial = this.allow(stepsAllowedFor(0), trialSteps + COMPILING_STEPS_PER_CHARACTER * script.length);
        engine.evaluate(script, SCRIPT_NAME);
        if (engine.call(this.tasks, 'check') !== 'function') {
          return scriptFailed('has no function named "handler"');
        }
        if (engine.heapBytes <= LARGEST_CACHED_HEAP) this.loaded.set(script, engine.snapshot());
      }
      if (!input) return { kind: 'sound' };
      isTrial = this.allow(stepsAllowedFor(input.payload.length), trialSteps);
      return this.callHandler(input);
    } catch (error) {
      const cause = error instanceof Thrown ? this.describe(error) : error;
      if (typeof cause === 'string') return failureOf(cause);
      if (!(cause instanceof Stopped)) throw cause;
      return isTrial && cause.limit === 'steps' ? { kind: 'costly' } : scriptFailed(REASONS[cause.limit]);
    }
  }

  /** True if the trial's steps are the lower limit. */
  private allow(steps: number, trialSteps: number): boolean {
    this.engine.allow(Math.min(steps, trialSteps));
    return trialSteps < steps;
  }

  private callHandler({ eventType, payload }: TextInput): ScriptResult<string> {
    const numbers = new ExactNumbers(payload);
    const webhook = `{"eventType":${JSON.stringify(eventType)},"payload":${numbers.json},"headers":{},"cancel":false}`;
    const output = this.engine.call(this.tasks, 'run', webhook, JSON.stringify(numbers.bigIntegers));
    const result = resultOf(output, eventType);
    if (result.kind !== 'done') return result;
    const body = numbers.restoreIn(result.body, MAX_RESULT_BYTES);
    return body === undefined || isTooLarge(body) ? TOO_LARGE : { ...result, body };
  }

  /** Describing runs the script's own code, such as a getter, so it can fail too. */
  private describe({ value }: Thrown): unknown {
    try {
      return this.engine.call(this.tasks, 'describe', value);
    } catch (error) {
      return error instanceof Thrown ? '' : error;
    }
  }
}
