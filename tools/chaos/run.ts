import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Dice } from './dice.js';
import type { Fault } from './faults/fault.js';
import { dealFaults } from './faults/index.js';
import type { Installation, Site } from './installation/installation.js';
import { Backlog } from './ledger/backlog.js';
import { misreportedGaps, type ReportedGap } from './ledger/gaps.js';
import { Ledger, type Episode } from './ledger/ledger.js';
import { register } from './load/endpoints.js';
import { Publisher } from './load/publisher.js';
import { Receiver } from './load/receiver.js';
import { ENDPOINTS } from './load/workload.js';
import type { Options } from './options.js';
import { buildReport, type Report } from './report.js';

/** The most results that a delivery process holds unsaved. */
const UNSAVED_RESULTS = 1024;
const EVENTS_PER_SECOND = { least: 50, most: 1000 };
const WARM_UP_MS = 2000;
/** Leaves time for a fault's late effects to be laid at its door. */
const AFTERMATH_MS = 1000;

/** Keeps Hookline under load, and inflicts one fault after another. */
export class Run {
  private readonly ledger = new Ledger();
  private readonly halt = new AbortController();
  private readonly signal: AbortSignal;
  private readonly dice: Dice;
  private readonly receiver: Receiver;
  private readonly publisher: Publisher;
  private readonly backlog: Backlog;

  constructor(
    private readonly options: Options,
    private readonly installation: Installation,
    private readonly site: Site,
  ) {
    this.signal = AbortSignal.any([site.signal, this.halt.signal]);
    // Every call that waits to try again listens.
    setMaxListeners(0, this.signal, site.signal);
    this.dice = new Dice(String(options.seed));
    this.backlog = new Backlog(this.ledger, installation.database, this.signal);
    this.receiver = new Receiver(this.ledger, this.dice.for('answers'));
    site.defer(() => this.receiver.close());
    this.publisher = new Publisher(installation, this.ledger, this.dice.for('events'), this.signal, (error) =>
      this.halt.abort(error),
    );
    site.defer(() => this.publisher.close());
  }

  async perform(): Promise<Report> {
    const { api, fleet, database } = this.installation;
    const url = await this.receiver.listen();
    for (const plan of ENDPOINTS) this.receiver.endpoints.push(await register(api, plan, url));

    const startedAt = performance.now();
    const halted: string[] = [];
    try {
      await this.inflictAll();
      await this.publishTheRest();
    } catch (error) {
      this.site.signal.throwIfAborted();
      halted.push(String(this.halt.signal.aborted ? this.halt.signal.reason : error));
      this.publisher.perSecond = 0;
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
    };
    return buildReport(this.options, this.ledger, seconds, findings);
  }

  private async inflictAll(): Promise<void> {
    const faults = dealFaults(this.options.only, this.options.faults, this.dice.for('faults'));
    this.easeOff();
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
        endpoints: this.receiver.endpoints,
        publishTo: (partition, count) => this.publisher.publishUnreplicated(partition, count),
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
    return this.receiver.inFlight + processes * UNSAVED_RESULTS;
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
    this.publisher.perSecond = 0;
    while (this.eventsLeft > 0) {
      this.publisher.publish(Math.min(this.eventsLeft, EVENTS_PER_SECOND.most));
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
