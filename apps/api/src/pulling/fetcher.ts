import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { SECOND, hasScripts, headOf, layOut } from '#core';
import { Destinations, PullResults, type Prepared } from '#pipeline';
import {
  fetchDeliveries,
  loadDeliveries,
  putBack,
  restartAckTimeout,
  type Endpoint,
  type FetchedDelivery,
  type LoadedDelivery,
} from '#store';
import type { Caller } from '../access/caller.js';
import { withScriptTime } from '../webhooks/script-time.js';
import type { PulledDelivery } from './pull.schemas.js';
import { writeReceipt } from './receipts.js';

/** Of the bodies in one response. A single one may be larger. */
const MOST_BYTES = 4 * 1024 * 1024;

/** No further script is begun after `startWithin`, and a fetch allows `atMost` for them all. */
const SCRIPT_TIME_MS = { startWithin: SECOND / 2, atMost: 15 * SECOND };

export interface Consumer {
  caller: Caller;
  /** Aborts once the whole response has been written, or the caller has left. */
  ended: AbortSignal;
}

interface Loaded extends LoadedDelivery {
  fetched: FetchedDelivery;
}

type Made = Loaded & { prepared: Prepared };

/** Takes an endpoint's due deliveries for one consumer, and makes their bodies. */
@Injectable()
export class Fetcher {
  constructor(
    private readonly db: EntityManager,
    private readonly destinations: Destinations,
    private readonly results: PullResults,
  ) {}

  async fetch(consumer: Consumer, endpoint: Endpoint, limit: number): Promise<PulledDelivery[]> {
    // A script may cancel all that was taken, and an empty response should mean that nothing is due.
    const lastStart = Date.now() + SCRIPT_TIME_MS.startWithin;
    let deliveries: PulledDelivery[] | undefined;
    do deliveries = await this.fetchOnce(consumer, endpoint, limit);
    while (deliveries?.length === 0 && !consumer.ended.aborted && Date.now() < lastStart);
    return deliveries ?? [];
  }

  /** Undefined if nothing was due. */
  private async fetchOnce(
    consumer: Consumer,
    endpoint: Endpoint,
    limit: number,
  ): Promise<PulledDelivery[] | undefined> {
    const timeoutMs = this.destinations.timeoutOf(endpoint);
    // The time that scripts take is not the consumer's.
    const allowanceMs =
      endpoint.transform !== null || endpoint.apiVersion !== null ? SCRIPT_TIME_MS.atMost : 0;
    const fetch = { endpoint: endpoint.seq, limit, bytes: MOST_BYTES, timeoutMs: timeoutMs + allowanceMs };
    const fetched = await fetchDeliveries(this.db, fetch);
    if (fetched.length === 0) return undefined;

    const unused = new Set(fetched);
    try {
      const made = await this.make(consumer, endpoint, await this.load(fetched));
      await this.settleWithoutBody(
        endpoint,
        made.filter(({ prepared }) => prepared.kind !== 'body'),
      );
      let ready = made.flatMap(({ prepared, ...loaded }) =>
        prepared.kind === 'body' ? { ...loaded, body: prepared.body } : [],
      );
      if (allowanceMs > 0) {
        const current = await restartAckTimeout(
          this.db,
          ready.map(({ fetched }) => fetched),
          timeoutMs,
        );
        ready = ready.filter(({ fetched }) => current.has(fetched.event));
      }
      if (consumer.ended.aborted) return [];
      for (const { fetched } of ready) unused.delete(fetched);
      return ready.map(({ fetched, message, body }) => ({
        event_id: message.id,
        event_type: headOf(message.body).type,
        body: body.toString(),
        receipt: writeReceipt(fetched),
      }));
    } finally {
      // If this fails too, they time out.
      await putBack(this.db, [...unused]);
    }
  }

  /** Leaves out those that have ended meanwhile, and those of internal events. */
  private async load(all: FetchedDelivery[]): Promise<Loaded[]> {
    const loaded = await loadDeliveries(
      this.db,
      all.map((ticket) => ({ ticket, parked: null })),
    );
    return all.flatMap((fetched, index) => (loaded[index] ? { ...loaded[index], fetched } : []));
  }

  /** Makes as many of the bodies, in order, as there is room and time for. */
  private make({ caller, ended }: Consumer, endpoint: Endpoint, deliveries: Loaded[]): Promise<Made[]> {
    const makeSome = async (signal?: AbortSignal): Promise<Made[]> => {
      const made: Made[] = [];
      const lastStart = Date.now() + SCRIPT_TIME_MS.startWithin;
      let bytes = 0;
      for (const delivery of deliveries) {
        const { message, shape } = delivery;
        const prepared: Prepared = hasScripts(shape)
          ? await this.destinations.prepare(endpoint, delivery, signal)
          : { kind: 'body', body: layOut(message.body, shape) };
        if (prepared.kind === 'own fault' && made.length === 0) signal?.throwIfAborted();
        bytes += prepared.kind === 'body' ? prepared.body.length : 0;
        if (made.length > 0 && (bytes > MOST_BYTES || signal?.aborted)) break;
        made.push({ ...delivery, prepared });
        if (ended.aborted || (signal && Date.now() > lastStart)) break;
      }
      return made;
    };
    return deliveries.some(({ shape }) => hasScripts(shape)) ? withScriptTime(caller, makeSome) : makeSome();
  }

  /** A script failed or cancelled these, or could not be run. `Destinations` reports on such a one, and sends nothing. */
  private async settleWithoutBody(endpoint: Endpoint, [first, ...rest]: Made[]): Promise<void> {
    if (!first) return;
    const reports = await this.destinations.send(endpoint, [first, ...rest]);
    const receipts = [first, ...rest].flatMap(({ fetched }, index) => {
      const report = reports[index];
      return report ? { ...fetched, report } : [];
    });
    await this.results.settle(endpoint, receipts, (_delivery, { report }) => report);
  }
}
