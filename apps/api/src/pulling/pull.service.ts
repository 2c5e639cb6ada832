import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { SECOND } from '#core';
import { PullResults } from '#pipeline';
import type { Endpoint } from '#store';
import { CallQueue, type CallLimits } from '../access/call-queue.js';
import type { Caller } from '../access/caller.js';
import { findEndpoint } from '../webhooks/find-endpoint.js';
import { Fetcher, type Consumer } from './fetcher.js';
import type { AckResult, PullOrder, PulledDelivery } from './pull.schemas.js';
import { readReceipt } from './receipts.js';
import { requirePulled } from './require-pulled.js';
import { WaitingPolls } from './waiting-polls.js';

/** The responses that are being made or read, whose bodies are in memory. They are counted by the webhook's tenant. */
const RESPONSES: CallLimits = { total: Infinity, perTenant: 4, waitingPerTenant: 200, excessStatus: 429 };

interface Poll extends Consumer {
  /** Throws a `Problem` if the caller's key is no longer valid. */
  checkKey(): Promise<unknown>;
}

@Injectable()
export class PullService {
  private readonly responses = new CallQueue(RESPONSES);

  constructor(
    private readonly db: EntityManager,
    private readonly fetcher: Fetcher,
    private readonly waiting: WaitingPolls,
    private readonly results: PullResults,
  ) {}

  async pull(poll: Poll, webhookId: string, { limit, wait }: PullOrder): Promise<PulledDelivery[]> {
    const { caller, ended } = poll;
    const deadline = Date.now() + wait * SECOND;
    for (;;) {
      const endpoint = await findEndpoint(this.db, caller, webhookId);
      requirePulled(endpoint);
      const deliveries = await this.fetch(poll, endpoint, limit);
      if (deliveries.length > 0 || Date.now() >= deadline) return deliveries;
      if (!(await caller.outOfTurn(() => this.waiting.forDelivery(endpoint, deadline, ended)))) return [];
      await poll.checkKey();
    }
  }

  /** It works for a webhook that has since been given a URL too, so that what is out need not be repeated. */
  async acknowledge(caller: Caller, webhookId: string, texts: string[]): Promise<AckResult> {
    const endpoint = await findEndpoint(this.db, caller, webhookId);
    const receipts = new Map(texts.map((text) => [text, readReceipt(text, endpoint.seq)]));
    const counted = new Set(
      await this.results.acknowledge(
        endpoint,
        [...receipts.values()].filter((receipt) => receipt !== undefined),
      ),
    );
    // The next delivery of a key has become due.
    if ([...counted].some(({ isOrdered }) => isOrdered)) this.waiting.wakeOne(endpoint.seq);
    const stale = [...receipts].filter(([, receipt]) => !receipt || !counted.has(receipt));
    return { acknowledged: counted.size, stale: stale.map(([text]) => text) };
  }

  private async fetch(poll: Poll, endpoint: Endpoint, limit: number): Promise<PulledDelivery[]> {
    const place = this.responses.enter(endpoint.tenant);
    let deliveries: PulledDelivery[] = [];
    try {
      if (place.isWaiting()) await poll.caller.outOfTurn(() => place.admitted);
      if (!poll.ended.aborted) deliveries = await this.fetcher.fetch(poll, endpoint, limit);
      if (deliveries.length === limit) this.waiting.wakeOne(endpoint.seq);
      return deliveries;
    } finally {
      if (deliveries.length === 0 || poll.ended.aborted) place.leave();
      else poll.ended.addEventListener('abort', () => place.leave());
    }
  }
}
