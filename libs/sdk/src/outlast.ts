import pRetry from 'p-retry';
import { HooklineError } from './hookline-error.js';

export interface OutageOptions {
  signal?: AbortSignal;
  /** How long Hookline may be away. For ever unless set. */
  longestOutageMs?: number;
  /** Called once when Hookline goes away. */
  onOutage?: (error: HooklineError) => void;
  /** Called when it answers again. */
  onRecovery?: () => void;
}

/** Repeats a call until Hookline is back. A refusal, such as that of a revoked key, ends it at once. */
export function outlast<Answer>(
  call: () => Promise<Answer>,
  { signal, longestOutageMs, onOutage, onRecovery }: OutageOptions,
): Promise<Answer> {
  return pRetry(
    async (attemptNumber) => {
      const answer = await call();
      if (attemptNumber > 1) onRecovery?.();
      return answer;
    },
    {
      signal,
      retries: Infinity,
      minTimeout: 250,
      maxTimeout: 2000,
      maxRetryTime: longestOutageMs,
      shouldRetry: ({ error }) => isPassing(error),
      onFailedAttempt: ({ error, attemptNumber }) => {
        if (attemptNumber === 1 && isPassing(error)) onOutage?.(error);
      },
    },
  );
}

export function isPassing(error: unknown): error is HooklineError {
  return (
    error instanceof HooklineError && (error.isUnreachable || error.status >= 500 || error.status === 429)
  );
}
