import { CallQueue, type CallLimits } from '../access/call-queue.js';

/** They are counted by the webhook's tenant, whichever key asks for them. */
const UNDER_WAY: CallLimits = { total: 128, perTenant: 8, waitingPerTenant: 1000, excessStatus: 429 };

/** Bounds the requests of one kind that the API makes itself, past any lane. */
export class DirectSends {
  private readonly underWay = new CallQueue(UNDER_WAY);

  /** Throws a `Problem` if the tenant has too many waiting, or `signal` aborts before its turn. */
  async run<Result>(tenant: string, signal: AbortSignal, send: () => Promise<Result>): Promise<Result> {
    const place = this.underWay.enter(tenant);
    if (signal.aborted) place.stopWaiting();
    signal.addEventListener('abort', () => place.stopWaiting());
    try {
      await place.admitted;
      return await send();
    } finally {
      place.leave();
    }
  }
}
