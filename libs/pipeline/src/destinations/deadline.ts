import type { Answer } from '#core';
import type { OutboundRequest, Sender } from '#sender';

/** One timeout, which several requests share. */
export class Deadline {
  private readonly endsAt: number;

  constructor(readonly timeoutMs: number) {
    this.endsAt = performance.now() + timeoutMs;
  }

  /** At least 1, since 0 would mean no timeout. */
  get remainingMs(): number {
    return Math.max(Math.ceil(this.endsAt - performance.now()), 1);
  }

  /** A failure names the whole timeout, so that all such failures read the same. */
  async send(sender: Pick<Sender, 'send'>, request: Omit<OutboundRequest, 'timeoutMs'>): Promise<Answer> {
    const { remainingMs } = this;
    const answer = await sender.send({ ...request, timeoutMs: remainingMs });
    const { failure } = answer;
    if (!failure?.details?.timeout) return answer;
    const timeout = `${this.timeoutMs} ms`;
    const message = failure.message.replace(failure.details.timeout, timeout);
    return { ...answer, failure: { ...failure, message, details: { timeout } } };
  }

  /** Undefined if time runs out or `signal` aborts first. The work itself goes on. */
  waitFor<Result>(work: Promise<Result>, signal?: AbortSignal): Promise<Result | undefined> {
    if (signal?.aborted) return Promise.resolve(undefined);
    let giveUp: () => void;
    const givenUp = new Promise<undefined>((resolve) => (giveUp = () => resolve(undefined)));
    const timer = setTimeout(() => giveUp(), this.remainingMs);
    const onAbort = (): void => giveUp();
    signal?.addEventListener('abort', onAbort);
    return Promise.race([work, givenUp]).finally(() => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', onAbort);
    });
  }
}
