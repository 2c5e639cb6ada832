import { batchLimitsOf, fitsInBatch, type BatchLimits } from '#core';
import type { Endpoint } from '#store';
import type { ReadyDelivery } from '../scheduling/capacity.js';
import type { WorkItem } from './work-item.js';
import type { WorkQueue } from './work-queue.js';

/**
 * Decides which of a lane's items go in one request, for one version of its endpoint. Without batching, each batch
 * is one item. Items wait for each other while they are `queued`, so they hold no slot meanwhile.
 */
export class Batches {
  readonly limits: BatchLimits;

  /** `steps` is the length of the endpoint's retry schedule. */
  constructor(
    private readonly work: WorkQueue,
    private readonly endpoint: Endpoint,
    private readonly steps: number,
  ) {
    this.limits = batchLimitsOf(endpoint);
  }

  /** When the queued items stop waiting for more, or 0. What was pulled from Postgres has waited already. */
  get dueAt(): number {
    const { events, bytes, waitMs } = this.limits;
    if (waitMs === 0) return 0;
    const { live, pulled, queuedBytes } = this.work;
    const oldest = live.peekFront();
    const isFull = live.length >= events || queuedBytes >= bytes;
    return oldest && !isFull && pulled.isEmpty() ? oldest.takenAt + waitMs : 0;
  }

  /** About how many requests the `loading` and `loaded` items will make, if one of them is left out. */
  upcoming(leftOut?: WorkItem): number {
    const items = this.work.loading + this.work.loaded.length - (leftOut ? 1 : 0);
    const bytes = this.work.upcomingBytes - (leftOut?.ticket.bytes ?? 0);
    const forLimits = Math.max(items / this.limits.events, bytes / this.limits.bytes);
    return Math.min(items, Math.ceil(Math.max(forLimits, this.work.leastRequests(leftOut))));
  }

  /** Whether no item that is being loaded could join the next request. */
  get isNextComplete(): boolean {
    const { loading, loaded } = this.work;
    const most = Math.min(this.limits.events, loaded.peekFront()?.largestBatch ?? Infinity);
    return loading === 0 || loaded.length >= most;
  }

  /** Notes how many others the item may go with, so that no more are loaded than the next requests can take. */
  onLoaded(item: WorkItem, delivery: ReadyDelivery): void {
    if (this.limits.events > 1) this.work.setLargestBatch(item, this.largestBatchFor(delivery));
  }

  /** About the size of the next request, which begins with this item. */
  bytesOfNext({ ticket, madeSize, largestBatch }: WorkItem): number {
    const first = madeSize?.bytes ?? ticket.bytes;
    const { events, bytes } = this.limits;
    return Math.max(first, Math.min(first * Math.min(this.work.loaded.length, events, largestBatch), bytes));
  }

  /** Moves a request's worth of queued items to `loading`, for as long as there is room. */
  load(hasRoomFor: (item: WorkItem) => boolean): WorkItem[] {
    const items: WorkItem[] = [];
    let { events: most, bytes: room } = this.limits;
    for (let item; items.length < most && (item = this.work.next);) {
      most = Math.min(most, item.largestBatch);
      room -= item.ticket.bytes + 1;
      if ((items.length > 0 && (items.length >= most || room < 0)) || !hasRoomFor(item)) break;
      this.work.move(item, 'loading');
      items.push(item);
    }
    return items;
  }

  /** How many of the loaded items the next request takes. */
  sizeOfNext(): number {
    let { events: most, bytes: room } = this.limits;
    let size = 0;
    for (let item; size < most && (item = this.work.loaded.peekAt(size))?.delivery; size++) {
      most = Math.min(most, item.exemption ? 1 : this.largestBatchFor(item.delivery));
      room -= bytesOf(item.delivery) + 1;
      if (size > 0 && (size >= most || room < 0)) break;
    }
    return size;
  }

  private largestBatchFor({ shape, stepsUsed, refusedAmong }: ReadyDelivery): number {
    // A URL gives one response for all. The last attempt is made alone, so that none dies of another's 5xx.
    const isLastRetry = stepsUsed > 0 && stepsUsed >= this.steps;
    if (this.endpoint.batch && (isLastRetry || !fitsInBatch(shape))) return 1;
    return refusedAmong ? Math.ceil(refusedAmong / 2) : Infinity;
  }
}

/** At least the size of the body that is sent. Another name for the id adds less than the length of the shape. */
function bytesOf({ message, shape, prepared }: ReadyDelivery): number {
  return prepared?.kind === 'body' ? prepared.body.length : message.body.length + (shape?.length ?? 0);
}
