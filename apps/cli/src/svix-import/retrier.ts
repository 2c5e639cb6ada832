import { setTimeout as sleep } from 'node:timers/promises';
import pRetry from 'p-retry';
import { HOUR, SECOND } from '#core';
import { AdminClient, HooklineError, type Method } from '#sdk';
import type { Address } from '../client/connection.js';
import { Failure, type ExitCode } from '../client/exit-code.js';

/** About two minutes of an outage. */
const BACKOFF = { retries: 28, minTimeout: 250, maxTimeout: 5 * SECOND };
/** A 500 is more often about one item than about the server, and the others need not wait for it. */
const TRIES_AFTER_500 = 5;

/** A call to Svix's API, on either side, that failed. `status` is 0 if there was no response. */
export class CallFailure extends Failure {
  constructor(
    message: string,
    readonly status: number,
    exitCode: ExitCode,
    readonly retryAfterMs?: number,
  ) {
    super(message, exitCode);
  }
}

/** Repeats the calls to one server: for as long as it responds with 429, and through a short outage. */
export class Retrier {
  private hasResponded = false;
  private notedAt = -Infinity;

  constructor(
    private readonly server: string,
    private readonly note: (text: string) => void,
  ) {}

  async run<Result>(call: () => Promise<Result>): Promise<Result> {
    const result = await pRetry(call, {
      ...BACKOFF,
      shouldConsumeRetry: ({ error }) => statusOf(error) !== 429,
      shouldRetry: ({ error, retriesConsumed }) => this.isTransient(error, retriesConsumed + 1),
      onFailedAttempt: async ({ error, retriesConsumed, retriesLeft }) => {
        if (retriesLeft > 0 && this.isTransient(error, retriesConsumed + 1)) await this.waitAsAsked(error);
      },
    });
    this.hasResponded = true;
    return result;
  }

  private isTransient(error: Error, tries: number): boolean {
    const status = statusOf(error);
    if (status === undefined) return false;
    // A server that has never responded is probably at a wrong address, so that fails at once.
    if (status === 0) return this.hasResponded;
    return status === 500 ? tries < TRIES_AFTER_500 : status === 429 || status > 501;
  }

  private async waitAsAsked(error: Error): Promise<void> {
    const isLimit = statusOf(error) === 429;
    const { retryAfterMs } = error as CallFailure | HooklineError;
    const waitMs = Math.min(retryAfterMs ?? (isLimit ? SECOND : 0), HOUR);
    if (Date.now() - this.notedAt > 30 * SECOND) {
      this.notedAt = Date.now();
      this.note(
        isLimit
          ? `${this.server} limits the rate of calls. Waiting ${Math.ceil(waitMs / SECOND)} s…`
          : `${error.message} Trying again…`,
      );
    }
    await sleep(waitMs);
  }
}

function statusOf(error: Error): number | undefined {
  return error instanceof CallFailure || error instanceof HooklineError ? error.status : undefined;
}

/** For changes that can be made twice. Each try has its own idempotency key, since a key that got a 500 cannot be used again. */
export class RetryingClient extends AdminClient {
  constructor(
    address: Address,
    private readonly retrier: Retrier,
  ) {
    super(address);
  }

  protected override call(method: Method, route: string, input?: object): Promise<unknown> {
    return this.retrier.run(() => super.call(method, route, input));
  }
}
