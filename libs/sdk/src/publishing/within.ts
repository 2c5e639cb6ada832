/** Stops waiting for `work` after `timeoutMs`, or when `signal` is aborted, even if it ignores the signal it gets. */
export async function within<Result>(
  timeoutMs: number,
  work: (signal: AbortSignal) => Promise<Result>,
  signal?: AbortSignal,
): Promise<Result> {
  signal?.throwIfAborted();
  const attempt = new AbortController();
  const abort = (): void => attempt.abort(signal?.reason);
  const timer = setTimeout(() => attempt.abort(new NoAnswerError(timeoutMs)), timeoutMs);
  signal?.addEventListener('abort', abort);
  try {
    return await new Promise<Result>((resolve, reject) => {
      attempt.signal.addEventListener('abort', () => reject(attempt.signal.reason as Error));
      work(attempt.signal).then(resolve, reject);
    });
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', abort);
  }
}

export class NoAnswerError extends Error {
  override readonly name = 'NoAnswerError';

  constructor(timeoutMs: number) {
    super(`No answer in ${timeoutMs / 1000} s.`);
  }
}
