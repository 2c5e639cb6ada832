import { SECOND, resultInBatch, type AttemptReport, type SendResult, type Ticket } from '#core';
import type { LaneContext } from '../../apps/delivery/src/lane/lane-services.js';
import type { WorkItem } from '../../apps/delivery/src/lane/work-item.js';
import type { Table } from './model.js';

const failed = (kind: string, code: string, waitMs = 0) =>
  ({ kind, failure: { code, message: code }, waitMs }) as SendResult;

const RESULTS = {
  delivered: { kind: 'delivered' } as SendResult,
  error: failed('retry', 'status'),
  timeout: failed('retry', 'timeout.answer'),
  throttled: failed('throttled', 'status', 3 * SECOND),
  refused: failed('refused', 'status'),
  gone: failed('gone', 'status'),
  'own fault': failed('own fault', 'internal.error'),
  throws: undefined,
};
export type Reply = keyof typeof RESULTS;
export const REPLIES = Object.keys(RESULTS) as Reply[];

const BUG = new Error('A destination threw.');

/** Sees every request of both processes, and notes each one that breaks a rule. */
export class Receiver {
  /** By event, from a request's start until its result is stored. */
  readonly unrecorded = new Map<number, { serial: number; by: 'lane' | 'other'; isHandedOver: boolean }>();
  private readonly answers: ((reply: Reply) => void)[] = [];
  private readonly sentAt: number[] = [];
  private heldUntil = 0;
  private violation: unknown;

  constructor(
    private readonly table: Table,
    private readonly now: () => number,
  ) {}

  get inFlight() {
    return this.answers.length;
  }

  get handedOver() {
    return [...this.unrecorded].filter(([, { isHandedOver }]) => isHandedOver).map(([event]) => event);
  }

  get inFlightElsewhere() {
    return [...this.unrecorded].filter(([, { by }]) => by === 'other').map(([event]) => event);
  }

  /** The lane catches what is thrown while it sends, so a violation is thrown later, from here. */
  check() {
    if (this.violation) throw this.violation as Error;
  }

  onLogged(error: unknown) {
    if (error !== BUG) this.violation ??= error;
  }

  /** A `Retry-After` is known only to the lane that was told it. */
  onNewLane() {
    this.heldUntil = 0;
  }

  onHandedOver({ event, serial }: Ticket) {
    const request = this.unrecorded.get(event);
    if (request?.serial === serial) request.isHandedOver = true;
  }

  begin(ticket: Ticket, by: 'lane' | 'other') {
    const row = this.table.rowOf(ticket);
    this.require(this.table.current(ticket) !== undefined, 'twice: its result is stored already');
    this.require(!this.unrecorded.has(ticket.event), 'twice: it is in flight already');
    this.require((this.table.firstOpen(row.key) ?? row) === row, 'order: an earlier one of its key is open');
    this.unrecorded.set(ticket.event, { serial: ticket.serial, by, isHandedOver: by === 'other' });
  }

  request(items: WorkItem[], context: LaneContext, isBreakerOpen: boolean) {
    const { endpoint, lease, trustedUntil } = context;
    const now = this.now();
    for (const { ticket } of items) this.begin(ticket, 'lane');
    const isExempt = items.some(({ exemption }) => exemption);
    this.require(items.length <= (isExempt ? 1 : (endpoint.batch?.max_events ?? 1)), 'limit: batch');
    this.sentAt.push(now);
    this.require(lease?.isHeld === true, 'it was sent without a lease');
    this.require(endpoint.active && !endpoint.paused, 'it was sent to a paused or disabled endpoint');
    this.require(now <= trustedUntil, 'it was sent by settings that may be outdated');
    this.require(!isBreakerOpen || isExempt, 'it was sent through an open breaker');
    this.require(now >= this.heldUntil, 'limit: Retry-After');
    this.require(
      this.inFlight + this.inFlightElsewhere.length < endpoint.maxConcurrency,
      'limit: concurrency',
    );
    const earlier = endpoint.rateLimit && this.sentAt.at(-1 - endpoint.rateLimit);
    this.require(!earlier || now - earlier >= SECOND, 'limit: rate');

    return new Promise<AttemptReport[]>((resolve, reject) =>
      this.answers.push((reply) => {
        const result = RESULTS[reply] && resultInBatch(RESULTS[reply], 400, items.length);
        if (reply === 'throttled') this.heldUntil = this.now() + 3 * SECOND;
        const durationMs = this.now() - now;
        if (result) return resolve(items.map(() => ({ url: '', startedAt: now, durationMs, result })));
        for (const { ticket } of items) this.unrecorded.delete(ticket.event);
        reject(BUG);
      }),
    );
  }

  /** Resolves once the lane has taken in the answer. */
  async answer(index: number, reply: Reply) {
    this.answers.splice(index % this.inFlight, 1)[0]?.(reply);
    await Promise.resolve();
  }

  private require(holds: boolean, rule: string) {
    if (!holds) this.violation ??= new Error(rule);
  }
}
