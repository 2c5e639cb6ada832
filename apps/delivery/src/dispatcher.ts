import { setImmediate as nextTurn } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { Log, retryUntilDone, threadLoad } from '#runtime';
import { loadDeliveries, type LoadedDelivery } from '#store';
import type { Job } from './job.js';
import { ResultWriter } from './result-writer.js';
import { Turns, type Contender } from './turns.js';

const ROUND = { jobs: 256, bytes: 4 * 1024 * 1024 };

/** Answers are read between slices, so quick receivers need few sockets and those stay in the CPU's cache. */
const STARTS_PER_TURN = 32;

/**
 * A lane can take only its concurrency from every other round. While tenants compete, none gets more than
 * half a default lane's from one, or a tenant with many endpoints would take the rest.
 */
const CONTEST = { jobsPerTenant: 16, lastsMs: 100 };

/** A job that was in line for this long is part of a backlog. */
const BACKLOG_MS = 100;

/** Asking every starved lane in every round would slow the healthy ones down. */
const STARVED_TRIES = 4;

export interface Grant {
  lane: Claimant;
  job: Job;
}

/** A lane, as the dispatcher sees it. */
export interface Claimant extends Contender {
  /** It has a job in line and room of its own for it. */
  readonly wantsSlot: boolean;
  /** Undefined if the process has no room for its next job. */
  takeSlot(): Job | undefined;
  /** With no delivery, the job's ticket was stale. */
  onLoaded(job: Job, delivery: LoadedDelivery | undefined): void;
}

/**
 * Hands out slots in rounds, and loads each round's bodies with one query. A busy process gets through fewer
 * rounds, so its time is shared by turns just as its sockets and bytes are.
 */
@Injectable()
export class Dispatcher {
  private readonly turns = new Turns<Claimant>();
  /** Lanes that the process had no room for. They have first claim on what comes free. */
  private readonly starved = new Turns<Claimant>();
  private isRunning = false;
  private starting = Promise.resolve();
  private lastTenant: string | undefined;
  private contestEndsAt = 0;
  private backlogSeenAt = 0;

  constructor(
    private readonly db: EntityManager,
    private readonly results: ResultWriter,
    private readonly log: Log,
  ) {}

  /** Call when a lane has gained a job or given back a slot. */
  notify(lane: Claimant): void {
    const { wantsSlot } = lane;
    if (wantsSlot) this.turns.join(lane);
    if ((wantsSlot || !this.starved.isEmpty) && !this.isRunning) void this.run();
  }

  /** Whether this many jobs may start out of turn: they fit in a round, and no other waits for what they take. */
  hasTimeFor(jobs: number): boolean {
    if (jobs > ROUND.jobs) return false;
    if (!this.turns.isEmpty || !this.starved.isEmpty || !this.results.hasRoom) return false;
    return Date.now() - this.backlogSeenAt > BACKLOG_MS || threadLoad() === 'light';
  }

  startOutOfTurn(grants: Grant[], deliveries: LoadedDelivery[]): void {
    void startInSlices(grants, deliveries);
  }

  private async run(): Promise<void> {
    this.isRunning = true;
    await nextTurn();
    for (;;) {
      await this.results.room();
      const round = [...this.grantFrom(this.starved, STARVED_TRIES), ...this.grantFrom(this.turns, Infinity)];
      if (round.length === 0) break;
      const jobs = round.map(({ job }) => job);
      const deliveries = await retryUntilDone(this.log, 'load deliveries', () =>
        loadDeliveries(this.db, jobs),
      );
      // The next round is loaded while this one starts, and no further ahead than that.
      await this.starting;
      this.starting = startInSlices(round, deliveries);
    }
    this.isRunning = false;
  }

  /** Takes lanes in turn. One that is served goes to the back of the line, and one that is refused is starved. */
  private grantFrom(line: Turns<Claimant>, mostRefusals: number): Grant[] {
    const grants: Grant[] = [];
    const refused: Claimant[] = [];
    const jobsByTenant = new Map<string, number>();
    const now = Date.now();
    for (let bytes = 0; grants.length < ROUND.jobs && bytes < ROUND.bytes && refused.length < mostRefusals;) {
      const lane = line.next();
      if (!lane) break;
      if (!lane.wantsSlot) continue;
      const job = lane.takeSlot();
      if (!job) {
        refused.push(lane);
        continue;
      }
      grants.push({ lane, job });
      bytes += job.ticket.bytes;
      this.turns.join(lane);
      if (now - job.takenAt > BACKLOG_MS) this.backlogSeenAt = now;

      const { tenant } = lane;
      if (tenant !== this.lastTenant) this.contestEndsAt = now + CONTEST.lastsMs;
      this.lastTenant = tenant;
      const taken = (jobsByTenant.get(tenant) ?? 0) + 1;
      jobsByTenant.set(tenant, taken);
      if (taken >= CONTEST.jobsPerTenant && now < this.contestEndsAt) break;
    }
    for (const lane of refused) this.starved.join(lane);
    return grants;
  }
}

async function startInSlices(round: Grant[], deliveries: (LoadedDelivery | undefined)[]): Promise<void> {
  let started = 0;
  for (const { lane, job } of round) {
    lane.onLoaded(job, deliveries[started]);
    if (++started % STARTS_PER_TURN === 0) await nextTurn();
  }
}
