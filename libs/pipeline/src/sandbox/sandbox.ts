import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import type { Verdict } from './interpreter.js';
import { ScriptWorker, type Run } from './script-worker.js';
import {
  MAX_SCRIPT_BYTES,
  scriptFailed,
  type ScriptFault,
  type ScriptInput,
  type ScriptResult,
} from './script.js';

/** A few milliseconds' worth. */
const TRIAL_STEPS = 2_000_000;
/** A larger payload would use up a trial in being read and written. */
const LARGEST_TRIAL_BYTES = 64 * 1024;

/**
 * Runs customers' JavaScript. Every run has a short trial on one thread, which is all that most need. A costly one
 * starts over on another, so that it delays only other costly ones. The result is the same on either.
 */
@Injectable()
export class Sandbox implements OnApplicationShutdown {
  private readonly quick = new ScriptWorker({ trialSteps: TRIAL_STEPS });
  private readonly costly = new ScriptWorker({});

  /** It rejects only if it is aborted, or for a fault of our own. */
  async run(script: string, input: ScriptInput, tenant: string, signal?: AbortSignal): Promise<ScriptResult> {
    const result = (await this.verdictOn({ script, input, tenant, signal })) as ScriptResult<string>;
    return result.kind === 'done' ? { ...result, body: Buffer.from(result.body) } : result;
  }

  /** Compiles the script, runs its top level and looks for its handler. */
  async check(script: string, tenant: string, signal?: AbortSignal): Promise<ScriptFault | undefined> {
    const verdict = await this.verdictOn({ script, tenant, signal });
    return verdict.kind === 'failed' ? { reason: verdict.reason, line: verdict.line } : undefined;
  }

  async onApplicationShutdown(): Promise<void> {
    await Promise.all([this.quick.close(), this.costly.close()]);
  }

  private async verdictOn(run: Run): Promise<Verdict> {
    if (Buffer.byteLength(run.script) > MAX_SCRIPT_BYTES) {
      return scriptFailed(`is longer than ${MAX_SCRIPT_BYTES / 1024} KiB`);
    }
    if ((run.input?.payload.length ?? 0) <= LARGEST_TRIAL_BYTES) {
      const verdict = await this.quick.ask(run);
      if (verdict.kind !== 'costly') return verdict;
    }
    return this.costly.ask(run);
  }
}
