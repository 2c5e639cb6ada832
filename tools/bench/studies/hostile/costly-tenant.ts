import { setTimeout as sleep } from 'node:timers/promises';
import { CompressionTypes, type Producer } from 'kafkajs';
import { SECOND } from '#core';
import { Publisher } from '../../../rig/publisher.js';
import { Api, type Method, type Reply } from '../../load/api.js';
import { eventMaker, type BenchEvent } from '../../load/events.js';
import { Ledger } from '../../load/ledger.js';
import { connectProducer } from '../../load/targets.js';
import type { StudyPlan } from '../../scenarios.js';
import type { Rig } from '../rig.js';
import { CostlyReceiver } from './costly-receiver.js';

const TENANT = 'costly';
export const ORDER = 'order.created';

const REGISTERED_AT_ONCE = 8;
/** Room in the ledger for a case's events besides the planned ones. */
const SPARE_EVENTS = 100;
/** Not 400, or a mistake in a case would pass as a refusal. */
const LIMIT_STATUSES = [409, 413, 429];

/** How events are published. What is left out is as a plain Kafka producer would do it. */
export interface Publishing {
  via?: 'kafka' | 'gzip' | 'http';
  /** As many as the plan has, if left out. */
  events?: number;
  eventsPerCall?: number;
  callsAtOnce?: number;
  /** Is laid over each event's invoice. */
  data?: object;
  /** The events break their schema or their script, so none should arrive. */
  areInvalid?: boolean;
}

/** The tenant that a case plays. It has the plan's `fanout` of webhooks, and each gets all its events. */
export class CostlyTenant {
  readonly plan: StudyPlan;
  readonly ledger: Ledger;
  readonly receiver: CostlyReceiver;
  readonly webhookIds: string[] = [];
  /** The deliveries that should arrive. */
  expected = 0;
  /** The calls that were answered with `Retry-After`. */
  putOff = 0;
  /** The calls that were refused at a limit. */
  readonly refusals: string[] = [];
  private api: Api;
  private portalToken = '';
  private producer?: Producer;
  private nextSequence = 0;

  constructor(readonly rig: Rig) {
    this.plan = { ...rig.plan };
    this.ledger = new Ledger(this.plan, this.plan.events + SPARE_EVENTS);
    this.receiver = new CostlyReceiver(this.plan, this.ledger);
    this.api = new Api(rig.job.service, null);
  }

  get received(): number {
    return this.ledger.delaysMs.length;
  }

  /** Makes its webhooks, and has each of them answer one small event quickly. */
  async register(fields: object = {}): Promise<void> {
    const { api } = this.rig;
    await this.receiver.listen();
    this.producer = await connectProducer(this.rig.job.service);
    let copy = 0;
    await new Publisher(async () => {
      const webhook = { tenant: TENANT, url: this.receiver.urlOf(0, copy++), events: [ORDER], ...fields };
      this.webhookIds.push((await api.data<{ id: string }>('POST', '/api/webhooks', webhook)).id);
    }).flood(this.plan.fanout, 1, REGISTERED_AT_ONCE);
    this.portalToken = (
      await api.data<{ key: string }>('POST', `/api/tenants/${TENANT}/portal-tokens`, {})
    ).key;
    await this.publish({ events: 1, data: { lines: [] } });
    await this.awaitDeliveries();
  }

  async publish(publishing: Publishing = {}): Promise<void> {
    const { via = 'kafka', events = this.plan.events, eventsPerCall = 100, callsAtOnce = 1 } = publishing;
    const makeInvoice = eventMaker(this.plan);
    const makeEvent = (): BenchEvent & { id: string } => {
      const sequence = this.nextSequence++;
      this.ledger.notePublished({ from: sequence, to: sequence + 1 });
      const { key, data } = makeInvoice(sequence);
      // With an id, a batch can be sent again safely.
      const id = `order-${sequence}`;
      return { id, tenant: TENANT, type: ORDER, key, data: { ...data, ...publishing.data } };
    };
    if (!publishing.areInvalid) this.expected += events * this.webhookIds.length;
    const publisher = new Publisher((count) => this.send(Array.from({ length: count }, makeEvent), via));
    await publisher.flood(events, eventsPerCall, callsAtOnce);
  }

  async awaitDeliveries(): Promise<void> {
    await this.rig.waitFor("the costly tenant's deliveries", () => this.received >= this.expected);
  }

  /** Calls with its portal token. Gives the answer's `data`, or nothing if the call was refused at a limit. */
  async call<Data>(method: Method, path: string, payload?: object): Promise<Data | undefined> {
    const { status, text } = await this.request(method, path, payload, this.portalToken);
    if (status < 300) return text ? (JSON.parse(text) as { data: Data }).data : undefined;
    if (!LIMIT_STATUSES.includes(status)) throw new Error(`${method} ${path} answered ${status}: ${text}`);
    this.refusals.push(`${status} ${text}`);
    return undefined;
  }

  /** Has each caller do the work again and again for the plan's `seconds`, and then hang up. */
  async keepCalling(callers: number, work: () => Promise<unknown>): Promise<void> {
    const { api } = this;
    const repeat = async (): Promise<void> => {
      while (this.api === api) await work();
    };
    await Promise.race([sleep(this.plan.seconds * SECOND), ...Array.from({ length: callers }, repeat)]);
    this.api = new Api(this.rig.job.service, null);
    await api.hangUp();
  }

  private async send(events: BenchEvent[], via: Publishing['via']): Promise<void> {
    if (via === 'http') {
      const { status, text } = await this.request('POST', '/api/events', events);
      if (status >= 300) throw new Error(`A batch was answered ${status}: ${text}`);
      return;
    }
    await this.producer?.send({
      topic: this.rig.job.service.sourceTopic,
      compression: via === 'gzip' ? CompressionTypes.GZIP : CompressionTypes.None,
      messages: events.map((event) => ({ value: JSON.stringify(event) })),
    });
  }

  /** Obeys `Retry-After` with some jitter, as a client would. */
  private async request(...call: Parameters<Api['request']>): Promise<Reply> {
    const { api } = this;
    for (;;) {
      const reply = await api.request(...call);
      if (reply.retryAfterSeconds === undefined) return reply;
      this.putOff++;
      await sleep((reply.retryAfterSeconds + Math.random()) * SECOND);
    }
  }
}
