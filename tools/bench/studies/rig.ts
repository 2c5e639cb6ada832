import { setTimeout as sleep } from 'node:timers/promises';
import { getOneMessage, sendMessage } from 'execa';
import pg from 'pg';
import { readSettings, type Settings } from '#core';
import {
  hasFailed,
  type Figures,
  type Result,
  type Service,
  type ServiceControl,
  type StudyJob,
} from '../job.js';
import { Api } from '../load/api.js';
import { Cohort, type CohortOptions } from '../load/cohort.js';
import { connectTarget, type Target } from '../load/targets.js';
import { until } from '../../rig/until.js';
import { verdictOn } from '../report.js';
import type { StudyPlan } from '../scenarios.js';

export type { Figures };

const ACCEPTED = 'hookline_records_total{result="accepted"}';

/** A study's hold on the service, and the faults that it has found. */
export class Rig {
  readonly plan: StudyPlan;
  readonly settings: Settings;
  readonly api: Api;
  readonly db: pg.Pool;
  readonly rows: Record<string, Figures> = {};
  readonly faults: string[] = [];

  private constructor(
    readonly job: StudyJob,
    private readonly target: Target,
  ) {
    this.plan = job.plan;
    this.settings = readSettings(job.service.environment);
    this.api = new Api(job.service);
    this.db = new pg.Pool({ connectionString: this.settings.databaseUrl });
  }

  static async connect(job: StudyJob): Promise<Rig> {
    return new Rig(job, await connectTarget(job));
  }

  register(options: CohortOptions): Promise<Cohort> {
    return Cohort.register(this.job, this.target, options);
  }

  settle(): Promise<void> {
    return sleep(this.job.settleMs);
  }

  /** Stops `serve` with SIGTERM, and starts another on the same port after `work`. */
  async whileStopped(work?: () => Promise<void>): Promise<void> {
    await orderService('stop');
    await work?.();
    this.job.service = await orderService('start');
  }

  /** Measures a phase, which should bring each delivery once. */
  async measure(phase: string, cohort: Cohort, events: number, rate?: number): Promise<Result> {
    const result = await cohort.measure(events, rate);
    if (hasFailed(result)) this.faults.push(`${phase}: ${verdictOn(result)}`);
    return result;
  }

  /** Publishes events, and waits until they are stored. Gives how many deliveries they make. */
  async store(cohort: Cohort, events: number): Promise<number> {
    const goal = (await this.api.metric(ACCEPTED)) + events;
    const deliveries = await cohort.publish(events);
    await this.waitFor(
      'the backlog to be stored',
      async () => (await this.api.metric(ACCEPTED)) >= goal,
      500,
    );
    return deliveries;
  }

  /** Passing the deadline is a fault. */
  async waitFor(what: string, isMet: () => boolean | Promise<boolean>, pollMs?: number): Promise<boolean> {
    const wasMet = await until(isMet, this.job.deadlineMs, pollMs);
    if (!wasMet) this.faults.push(`gave up waiting for ${what}`);
    return wasMet;
  }

  /** The one number that a query gives. */
  async number(sql: string, values: unknown[] = []): Promise<number> {
    const { rows } = await this.db.query<unknown[]>({ text: sql, values, rowMode: 'array' });
    return Number(rows[0]?.[0]);
  }

  countDeliveries(status: 'pending' | 'retrying' | 'dead'): Promise<number> {
    return this.number('SELECT count(*) FROM deliveries WHERE status = $1', [status]);
  }

  /** Events, deliveries and attempts together. */
  countRows(): Promise<number> {
    return this.number(
      'SELECT (SELECT count(*) FROM events) + (SELECT count(*) FROM deliveries) + (SELECT count(*) FROM attempts)',
    );
  }

  sweeperRepairs(): Promise<number> {
    return this.api.metric('hookline_sweeper_repairs_total');
  }
}

/** The service belongs to the process that started this one. */
async function orderService(order: keyof ServiceControl): Promise<Service> {
  const [service] = await Promise.all([getOneMessage(), sendMessage(order)]);
  return service as Service;
}
