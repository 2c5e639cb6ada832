import { Injectable } from '@nestjs/common';
import { Sandbox } from '#pipeline';
import type { Caller } from '../access/caller.js';
import { Problem } from '../http/problem.js';
import { withScriptTime } from './script-time.js';

/** Checks a webhook's script before it is saved. That can take long, so it comes before any lock. */
@Injectable()
export class ScriptChecks {
  constructor(private readonly sandbox: Sandbox) {}

  async check(caller: Caller, tenant: string, script: string | null | undefined): Promise<void> {
    if (script === null || script === undefined) return;
    const fault = await withScriptTime(caller, (signal) => this.sandbox.check(script, tenant, signal));
    if (fault) throw Problem.inField('transform', `cannot be used. ${fault.reason}`);
  }
}
