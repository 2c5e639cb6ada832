import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Publisher } from '../rig/publisher.js';
import { Dice } from './dice.js';
import type { Fault } from './faults/fault.js';
import { dealFaults } from './faults/index.js';
import type { Installation, Site } from './installation/installation.js';
import { Backlog } from './ledger/backlog.js';
import { misreportedGaps, type ReportedGap } from './ledger/gaps.js';
import { Ledger, type Episode } from './ledger/ledger.js';
import { miscountedUsage, type Usage } from './ledger/usage.js';
import { pull, readTopics } from './load/consumers.js';
import { Endpoints, type Endpoint } from './load/endpoints.js';
import { Routes } from './load/routes.js';
import { TENANTS } from './load/workload.js';
import type { Options } from './options.js';
import { buildReport, type Report } from './report.js';

/** A delivery process stops at 1,024 unsaved results, except for a tenant that has under four of them. */
const UNSAVED_RESULTS = 1024 + 4 * TENANTS;
const EVENTS_PER_SECOND = { least: 50, most: 1000 };
/** Events leave in bursts this far apart, so that Kafka gets batches. */
const BURST_MS = 20;
const WARM_UP_MS = 2000;
/** The wait after a fault, so that its late effects are not charged to the next one. */
const AFTERMATH_MS = 1000;

/** Keeps Hookline under load, and inflicts one fault after another. */
export class Run {
  private readonly ledger = new Ledger();
  private readonly halt = new AbortController();
  private readonly signal: AbortSignal;
  private readonly dice: Dice;
  private readonly endpoints: Endpoints;
  private readonly routes: Routes;
  private readonly publisher = new Publisher((count) => this.routes.publish(count));
  private readonly backlog: Backlog;

  constructor(
    private readonly options: Options,
    private readonly installation: Installation,
    private readonly site: Site,
  ) {
    this.signal = AbortSignal.any([site.signal, this.halt.signal]);
    // Every call that is waiting to try again listens to these signals.
    setMaxListeners(0, this.signal, site.signal);
    this.dice = new Dice(String(options.seed));
    this.backlog = new Backlog(this.ledger, installation.database, this.signal);
    this.endpoints = new Endpoints(this.ledger, this.dice.for('answers'));
    site.defer(() => this.endpoints.close());
    this.routes = new Routes(installation, this.ledger, this.dice.for('events'), this.signal, (error) =>
      this.halt.abort(error),
    );
    site.defer(() => this.routes.close());
  }

  async perform(): Promise<Report> {
    const { api, fleet, database, customersBrokers } = this.installation;
    await this.endpoints.listen();
    await this.endpoints.register(api, customersBrokers);
    this.startConsumers();

    const startedAt = performance.now();
    const halted: string[] = [];
    try {
      await this.inflictAll().finally(() => (this.publisher.perSecond = 0));
      await this.publishTheRest();
    } catch (error) {
      this.site.signal.throwIfAborted();
      halted.push(String(this.halt.signal.aborted ? this.halt.signal.reason : error));
    }
    const seconds = (performance.now() - startedAt) / 1000;
    // A run that has halted may have no API left to ask.
    const misreported =
      halted.length > 0 ? [] : misreportedGaps(this.ledger, await api.list<ReportedGap>('/api/source-gaps'));
    const findings = {
      halted,
      crashed: [...fleet.crashes],
      stuck: await database.undelivered(),
      misreported,
      miscounted: halted.length > 0 ? [] : await this.checkUsage(),
    };
    return buildReport(this.options, this.ledger, seconds, findings);
  }

  private async checkUsage(): Promise<string[]> {
    const { api, database } = this.installation;
    const months = new Set(
      [performance.timeOrigin, Date.now()].map((ms) => new Date(ms).toISOString().slice(0, 7)),
    );
    const usage = await Promise.all([...months].map((month) => api.list<Usage>(`/api/usage?month=${month}`)));
    const stored = {
      ids: await database.statesOf(this.ledger.entries),
      attempts: await database.countAttempts(),
    };
    return miscountedUsage(this.ledger, usage.flat(), stored);
  }

  private startConsumers(): void {
    const { api, customersBrokers } = this.installation;
    const ofKind = (wanted: string): Endpoint[] =>
      this.endpoints.registered.filter(({ kind }) => kind === wanted);
    const ended = new AbortController();
    this.site.defer(() => ended.abort());
    for (const endpoint of ofKind('pull')) {
      pull(endpoint, api.until(ended.signal), this.ledger).catch((error: unknown) => this.halt.abort(error));
    }
    const reader = readTopics(ofKind('kafka'), customersBrokers, this.ledger);
    reader.on('error', (error) => this.halt.abort(error));
    this.site.defer(() => reader.terminate());
  }

  private async inflictAll(): Promise<void> {
    const faults = dealFaults(this.options.only, this.options.faults, this.dice.for('faults'));
    this.easeOff();
    void this.publisher.pace(Infinity, BURST_MS);
    await this.wait(WARM_UP_MS);
    await this.backlog.settle();
    for (const [index, fault] of faults.entries()) {
      this.spreadEventsOver(faults.slice(index));
      console.error(`${new Date().toISOString()} Fault ${index + 1} of ${faults.length}: ${fault.kind}`);
      await this.inflict(fault, this.dice.for(`fault ${index}`));
    }
  }

  private async inflict(fault: Fault, dice: Dice): Promise<void> {
    const { ledger, backlog, signal } = this;
    await backlog.update();
    const eventsBefore = ledger.entries.length;
    const episode: Episode = {
      kind: fault.kind,
      detail: '',
      startedAt: performance.now(),
      seconds: 0,
      events: 0,
      repeatsAllowed: this.repeatsAllowedFor(fault),
    };
    ledger.episodes.push(episode);
    const overrun = setTimeout(() => this.easeOff(), fault.seconds * 1000);
    try {
      episode.detail = await fault.inflict({
        ...this.installation,
        dice,
        ledger,
        episode,
        signal,
        endpoints: this.endpoints.registered,
        publishTo: (partition, count) => this.routes.publishUnreplicated(partition, count),
        wait: (ms) => this.wait(ms),
        settle: () => backlog.settle(),
      });
      await this.wait(AFTERMATH_MS);
      await backlog.settle();
    } finally {
      clearTimeout(overrun);
      episode.seconds = (performance.now() - episode.startedAt) / 1000;
      episode.events = ledger.entries.length - eventsBefore;
    }
  }

  private repeatsAllowedFor({ repeats }: Fault): number | null {
    if (repeats === 'nothing') return 0;
    if (repeats === 'since the backup') return null;
    const processes = repeats === 'one process' ? 1 : this.installation.fleet.members('delivery').length;
    return this.endpoints.held + processes * UNSAVED_RESULTS;
  }

  private spreadEventsOver(faults: Fault[]): void {
    const seconds = faults.reduce((sum, fault) => sum + fault.seconds, 0);
    const { least, most } = EVENTS_PER_SECOND;
    this.publisher.perSecond = Math.min(most, Math.max(least, this.eventsLeft / seconds));
  }

  /** A slow machine would never catch up under the full load. */
  private easeOff(): void {
    this.publisher.perSecond = EVENTS_PER_SECOND.least;
  }

  private async publishTheRest(): Promise<void> {
    while (this.eventsLeft > 0) {
      this.routes.publish(Math.min(this.eventsLeft, EVENTS_PER_SECOND.most));
      await this.backlog.settle();
    }
    await this.backlog.settle();
    await this.wait(AFTERMATH_MS);
  }

  private get eventsLeft(): number {
    return this.options.events - this.ledger.entries.length;
  }

  private wait(ms: number): Promise<void> {
    return sleep(ms, undefined, { signal: this.signal });
  }
}
