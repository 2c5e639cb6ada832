// What a script is given, what comes of it, and its limits.

export const MAX_SCRIPT_BYTES = 64 * 1024;
export const MAX_RESULT_BYTES = 2 * 1024 * 1024;
export const SCRIPT_MEMORY_MIB = 32;

/** A step is one call or one round of a loop within the engine. Reading and writing a payload take steps too. */
export function stepsAllowedFor(payloadLength: number): number {
  return 50_000_000 + 150 * payloadLength;
}

export interface ScriptInput {
  eventType: string;
  /** JSON. */
  payload: Buffer;
}

export interface ScriptFault {
  /** A whole sentence, which names the line if it is known. It may quote the payload. */
  reason: string;
  line?: number;
}

export type ScriptResult<Body = Buffer> =
  | { kind: 'done'; body: Body; headers: Record<string, string> }
  | { kind: 'cancelled' }
  | ({ kind: 'failed' } & ScriptFault);

export function scriptFailed(what: string, line?: number): { kind: 'failed' } & ScriptFault {
  return line === undefined
    ? { kind: 'failed', reason: `The script ${what}.` }
    : { kind: 'failed', reason: `The script ${what}, at line ${line}.`, line };
}
