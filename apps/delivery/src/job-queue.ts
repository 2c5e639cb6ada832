import Denque from 'denque';
import { SECOND, type Errand, type Ticket } from '#core';
import type { Job, Receipt } from './job.js';

/** While live tickets wait, parked deliveries get one turn in this many: a replay yields, but never starves. */
const PARKED_TURN = 4;

/** Kafka may have refused an early job's ticket. One that comes later than this is loaded, and found stale. */
const EXPECTED_FOR_MS = 5 * SECOND;

/** A job comes from Kafka, from among the parked, or from an open breaker. */
export type Origin = Receipt | 'parked' | Errand;

/** Most jobs are first attempts, which need no string made. */
const keyOf = ({ event, serial }: Ticket): Job['key'] => (serial === 0 ? event : `${event}/${serial}`);

function newJob(ticket: Ticket, errand: Errand | undefined, isEarly: boolean): Job {
  return { key: keyOf(ticket), ticket, parked: false, errand, isEarly, receipts: [], takenAt: Date.now() };
}

/** Everything that one lane holds, and the order in which it takes up what has not been started. */
export class JobQueue {
  private readonly held = new Map<Job['key'], Job>();
  private readonly heldParked = new Set<Job>();
  private readonly live = new Denque<Job>();
  private readonly pulled = new Denque<Job>();
  /** Early jobs that were finished before their tickets came, and when. */
  private readonly expected = new Map<Job['key'], number>();
  /** Of the jobs that were not early. A repeat's ticket can overtake the shortcut, but only for events up to this. */
  private latestEvent = 0;
  private turn = 0;

  get isEmpty(): boolean {
    return this.held.size === 0;
  }

  get liveCount(): number {
    return this.live.length;
  }

  get pulledCount(): number {
    return this.pulled.length;
  }

  get parkedEvents(): number[] {
    return Array.from(this.heldParked, ({ ticket }) => ticket.event);
  }

  get events(): number[] {
    return Array.from(this.held.values(), ({ ticket }) => ticket.event);
  }

  holds(job: Job): boolean {
    return this.held.get(job.key) === job;
  }

  /** Gives the job only if it is new, so nothing is sent twice. */
  hold(ticket: Ticket, origin: Origin): Job | undefined {
    const key = keyOf(ticket);
    if (typeof origin === 'object' && this.expected.delete(key)) {
      origin.partition.finish(origin.record);
      return undefined;
    }
    this.latestEvent = Math.max(this.latestEvent, ticket.event);
    const known = this.held.get(key);
    const errand = origin === 'probe' || origin === 'last attempt' ? origin : undefined;
    if (known && errand) return undefined;
    const job = known ?? newJob(ticket, errand, false);
    if (typeof origin === 'object') job.receipts = job.receipts.concat(origin);
    else if (origin !== 'probe') this.heldParked.add(Object.assign(job, { parked: true }));
    if (known) return undefined;
    this.held.set(key, job);
    return job;
  }

  /** Refuses one that would jump the line, or that may have come another way already. */
  holdEarly(ticket: Ticket): Job | undefined {
    if (this.liveCount + this.pulledCount > 0 || ticket.event <= this.latestEvent) return undefined;
    const job = newJob(ticket, undefined, true);
    this.held.set(job.key, job);
    return job;
  }

  enqueue(job: Job): void {
    this.lineOf(job).push(job);
  }

  putBack(job: Job): void {
    this.lineOf(job).unshift(job);
  }

  /** Takes the job whose turn it is, if it passes the test. */
  nextIf(passes: (job: Job) => boolean): Job | undefined {
    const isParkedTurn = this.live.isEmpty() || (this.turn % PARKED_TURN === 0 && !this.pulled.isEmpty());
    const line = isParkedTurn ? this.pulled : this.live;
    const job = line.peekFront();
    if (!job || !passes(job)) return undefined;
    this.turn++;
    return line.shift();
  }

  /** Takes out of line the live jobs that came before `time`. They are still held. */
  takeLiveBefore(time: number): Job[] {
    const jobs: Job[] = [];
    for (let job = this.live.peekFront(); job && job.takenAt < time; job = this.live.peekFront()) {
      jobs.push(job);
      this.live.shift();
    }
    return jobs;
  }

  /** Takes every job out of line. They are still held. */
  takeAll(): Job[] {
    const jobs = [...this.live.toArray(), ...this.pulled.toArray()];
    this.live.clear();
    this.pulled.clear();
    return jobs;
  }

  /** The job is dealt with, so its offsets may be committed. */
  finish(job: Job): void {
    this.forget(job);
    this.finishReceipts(job);
    if (job.isEarly && job.receipts.length === 0) this.expected.set(job.key, Date.now());
  }

  stopExpectingTickets(now: number): void {
    for (const [key, finishedAt] of this.expected) {
      if (now - finishedAt < EXPECTED_FOR_MS) return;
      this.expected.delete(key);
    }
  }

  finishReceipts({ receipts }: Job): void {
    for (const { partition, record } of receipts) partition.finish(record);
  }

  /** Leaves the job to whoever reads its ticket or its row next. */
  forget(job: Job): void {
    this.held.delete(job.key);
    if (job.parked) this.heldParked.delete(job);
  }

  private lineOf({ receipts, isEarly }: Job): Denque<Job> {
    return receipts.length > 0 || isEarly ? this.live : this.pulled;
  }
}
