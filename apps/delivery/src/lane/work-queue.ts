import assert from 'node:assert/strict';
import Denque from 'denque';
import { SECOND, type Ticket } from '#core';
import type { Share } from '../scheduling/capacity.js';
import { NEXT_PHASES, WorkItem, type Arrival, type Phase, type Receipt } from './work-item.js';

/** Parts of requests are counted in whole numbers, so that their sum does not drift. */
const PARTS_OF_REQUEST = 2 ** 20;
const partsOf = ({ largestBatch }: WorkItem): number => Math.floor(PARTS_OF_REQUEST / largestBatch);

/** While tickets wait, pulled items get one turn in this many, so a replay yields but never starves. */
const PULLED_TURN = 4;

/** How long the ticket of a finished shortcut is expected. One that comes later is loaded, and found stale. */
const EXPECTED_FOR_MS = 5 * SECOND;

/** Most items are first attempts, which need no string made. */
const keyOf = ({ event, serial }: Ticket): WorkItem['key'] => (serial === 0 ? event : `${event}/${serial}`);

const hasSlot = (phase: Phase): boolean => phase === 'loading' || phase === 'loaded' || phase === 'sending';

/** The items that one lane holds. The collections only index them: `move` keeps those and the slots in step. */
export class WorkQueue {
  readonly held = new Map<WorkItem['key'], WorkItem>();
  readonly parked = new Set<WorkItem>();
  /** The `queued` items, in two lines: those that came by ticket or shortcut, and those from Postgres. */
  readonly live = new Denque<WorkItem>();
  readonly pulled = new Denque<WorkItem>();
  readonly loaded = new Denque<WorkItem>();
  /** The `sending` and `recording` items that have not been handed over, oldest first. */
  readonly started = new Set<WorkItem>();
  /** How many items are `loading`. */
  loading = 0;
  queuedBytes = 0;
  /** Of the `loading` and `loaded` items. */
  upcomingBytes = 0;
  /** The requests that those items need because of their `largestBatch`, in `PARTS_OF_REQUEST`. */
  private upcomingParts = 0;
  /** Shortcuts that were finished before their tickets came, and when. */
  private readonly expected = new Map<WorkItem['key'], number>();
  /** The latest event that came other than by the shortcut. */
  private latestEvent = 0;
  private turn = 0;

  constructor(private readonly share: Share) {}

  /** The queued item whose turn it is. */
  get next(): WorkItem | undefined {
    const isPulledTurn = this.live.isEmpty() || (this.turn % PULLED_TURN === 0 && !this.pulled.isEmpty());
    return (isPulledTurn ? this.pulled : this.live).peekFront();
  }

  /** Gives a `new` item, unless the delivery has come another way already. So nothing is sent twice. */
  hold(ticket: Ticket, arrival: Arrival, now: number, receipt?: Receipt): WorkItem | undefined {
    const key = keyOf(ticket);
    if (arrival === 'shortcut') {
      // It must not pass queued items, and the ticket of an event that was published twice can overtake it.
      if (this.next || ticket.event <= this.latestEvent) return undefined;
    } else if (receipt && this.expected.delete(key)) {
      receipt.partition.finish(receipt.record);
      return undefined;
    } else {
      this.latestEvent = Math.max(this.latestEvent, ticket.event);
    }
    const known = this.held.get(key);
    const item = known ?? new WorkItem(key, ticket, arrival, now);
    if (receipt) item.receipts = item.receipts.concat(receipt);
    // Its row has been parked since it came, so it would be found stale unless it is loaded as parked.
    else if (arrival === 'parked' || arrival === 'unblocked') item.arrival = arrival;
    if (item.parked) this.parked.add(item);
    if (known) return undefined;
    this.held.set(key, item);
    return item;
  }

  /** An item leaves a line from the front, except that the last one loaded can go back to being the first queued. */
  move(item: WorkItem, to: Phase): void {
    const from = item.phase;
    if (!NEXT_PHASES[from].includes(to)) assert.fail(`A work item cannot go from ${from} to ${to}.`);
    item.phase = to;
    if (hasSlot(to) && !hasSlot(from)) this.share.take(item);
    else if (hasSlot(from) && !hasSlot(to)) this.share.giveBack(item);

    this.count(item, from, -1);
    this.count(item, to, 1);

    if (from === 'queued') {
      assert.equal((this.live.peekFront() === item ? this.live : this.pulled).shift(), item);
      if (to === 'loading') this.turn++;
    } else if (from === 'loaded') {
      assert.equal(to === 'queued' ? this.loaded.pop() : this.loaded.shift(), item);
      item.delivery = undefined;
    }
    if (to !== 'recording' && (from === 'sending' || from === 'recording')) this.started.delete(item);

    if (to === 'queued') {
      const line = item.receipts.length > 0 || item.arrival === 'shortcut' ? this.live : this.pulled;
      if (from === 'loaded') line.unshift(item);
      else line.push(item);
    } else if (to === 'loaded') this.loaded.push(item);
    else if (to === 'sending') this.started.add(item);
    else if (to === 'done') {
      this.held.delete(item.key);
      if (item.parked) this.parked.delete(item);
    }
  }

  /** The item's ticket will be finished as it arrives, which saves loading it. */
  expectTicket({ key }: WorkItem, now: number): void {
    this.expected.set(key, now);
  }

  stopExpectingTickets(now: number): void {
    for (const [key, finishedAt] of this.expected) {
      if (now - finishedAt < EXPECTED_FOR_MS) return;
      this.expected.delete(key);
    }
  }

  /** How many requests the `loading` and `loaded` items need because of their `largestBatch`. */
  leastRequests(leftOut?: WorkItem): number {
    return (this.upcomingParts - (leftOut ? partsOf(leftOut) : 0)) / PARTS_OF_REQUEST;
  }

  setLargestBatch(item: WorkItem, events: number): void {
    this.count(item, item.phase, -1);
    item.largestBatch = events;
    this.count(item, item.phase, 1);
  }

  private count(item: WorkItem, phase: Phase, change: 1 | -1): void {
    const { bytes } = item.ticket;
    if (phase === 'queued') {
      this.share.tenant.queued += change;
      this.queuedBytes += change * bytes;
    } else if (phase === 'loading' || phase === 'loaded') {
      this.upcomingBytes += change * bytes;
      this.upcomingParts += change * partsOf(item);
    }
    if (phase === 'loading') this.loading += change;
  }
}
