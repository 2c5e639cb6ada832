import type { Schemas } from './operations.js';

type Problem = Schemas['Problem'];

interface Circumstances extends ErrorOptions {
  isUnreachable?: boolean;
  retryAfterMs?: number;
}

/** Why a call failed. When Hookline gave no problem document, the client writes one. */
export class HooklineError extends Error {
  override readonly name = 'HooklineError';
  /** Nothing answered, something else answered in Hookline's place, or Hookline cannot serve just now. */
  readonly isUnreachable: boolean;
  /** How long the answer's `Retry-After` asks the caller to wait. */
  readonly retryAfterMs: number | undefined;

  constructor(
    readonly problem: Problem,
    circumstances: Circumstances = {},
  ) {
    super(problem.detail, circumstances);
    this.isUnreachable = circumstances.isUnreachable === true || problem.status === 503;
    this.retryAfterMs = circumstances.retryAfterMs;
  }

  /** The HTTP status, or 0 if there was no answer. */
  get status(): number {
    return this.problem.status;
  }

  /** An earlier call with the same `Idempotency-Key` has yet to end. */
  get isUnderWay(): boolean {
    return this.status === 409 && this.retryAfterMs !== undefined;
  }
}

export function problemOf(status: number, title: string, detail: string): Problem {
  return { type: 'about:blank', title, status, detail };
}
