import { Injectable } from '@nestjs/common';
import { Metrics, Siblings, type ProcessMetrics } from '#runtime';
import { Health, type Readiness } from './health.js';

const SILENT: Readiness = { status: 'unready', problems: ['it is starting or stopping, or does not answer'] };

/** The readiness and metrics of all the processes behind this port, which is usually just this one. */
@Injectable()
export class GroupStatus {
  constructor(
    private readonly health: Health,
    private readonly metrics: Metrics,
    private readonly siblings: Siblings,
  ) {}

  /** Until this is called, the others count this process as unready. */
  startAnswering(): void {
    this.siblings.answer('readiness', () => this.health.readiness());
    this.siblings.answer('metrics', () => this.metrics.ofProcess());
  }

  /** The worst of any process. */
  async readiness(): Promise<Readiness> {
    const [own, others] = await Promise.all([
      this.health.readiness(),
      this.siblings.ask<Readiness>('readiness'),
    ]);
    if (others.length === 0) return own;
    const all = [{ number: this.siblings.link.number, value: own }, ...others]
      .sort((a, b) => a.number - b.number)
      .map(({ number, value = SILENT }) => ({ number, ...value }));
    const worst = (['unready', 'degraded'] as const).find((bad) => all.some(({ status }) => status === bad));
    return {
      status: worst ?? 'ready',
      problems: all.flatMap(({ number, problems }) => problems.map((text) => `process ${number}: ${text}`)),
    };
  }

  /** Undefined unless every process answers, since a partial sum would look like counters being reset. */
  async metricsPage(): Promise<string | undefined> {
    const others = (await this.siblings.ask<ProcessMetrics>('metrics')).map(({ value }) => value);
    return others.every((value) => value !== undefined) ? this.metrics.pageWith(others) : undefined;
  }
}
