import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { DAY, MINUTE } from '#core';
import type { RecoveryKind } from '#store';
import type { Caller } from '../../access/caller.js';
import { DeadLettersService } from '../../dead-letters/dead-letters.service.js';
import { Pinger } from '../../deliveries/pinger.js';
import { findEventType } from '../../event-types/find-event-type.js';
import { exampleOf } from '../../event-types/listing.js';
import { findEvent } from '../../events/events.service.js';
import { Problem, found } from '../../http/problem.js';
import type { JobView } from '../../jobs/job.schemas.js';
import { JobsService } from '../../jobs/jobs.service.js';
import { StatisticsService } from '../../statistics/statistics.service.js';
import { messageJson } from '../messages/message.js';
import type { BackgroundTask, EndpointStats, RecoveryPeriod, StatsQuery } from './activity.schemas.js';
import type { EndpointPath } from './endpoint.schemas.js';
import { EndpointsService } from './endpoints.service.js';

/** Svix counts a message as failed from its first failed attempt, so a recovery also ends the waits for a retry. */
const INCLUDED: Record<BackgroundTask['task'], RecoveryKind[]> = {
  'endpoint.recover': ['dead', 'waiting'],
  'endpoint.replay': ['unsent'],
};

const TASK_STATUSES: Record<JobView['status'], BackgroundTask['status']> = {
  counting: 'running',
  running: 'running',
  done: 'finished',
  cancelled: 'failed',
  failed: 'failed',
};

/** Svix accepts this type even if it is not in the catalogue. */
const PING = { name: 'svix.ping', example: '{"success":true}' };

const STATS_DAYS = 28;
/** Allows for a caller that computes `since` from its own clock. */
const CLOCK_MARGIN_MS = 5 * MINUTE;

/** Sends an endpoint past messages or an example, and counts what it was sent. */
@Injectable()
export class EndpointActivity {
  constructor(
    private readonly db: EntityManager,
    private readonly endpoints: EndpointsService,
    private readonly letters: DeadLettersService,
    private readonly jobs: JobsService,
    private readonly pinger: Pinger,
    private readonly statistics: StatisticsService,
  ) {}

  async startTask(
    caller: Caller,
    path: EndpointPath,
    task: BackgroundTask['task'],
    period: RecoveryPeriod,
  ): Promise<BackgroundTask> {
    const { id } = await this.endpoints.find(caller, path);
    const order = { ...period, include: INCLUDED[task], enable: false, dry_run: false };
    return presentTask(await this.letters.recover(caller, id, order));
  }

  async getTask(caller: Caller, id: string): Promise<BackgroundTask> {
    const job = await this.jobs.get(caller, id);
    return presentTask(found(job.kind === 'recover' && !job.dry_run ? job : null, 'job'));
  }

  /** Gives the message as JSON, once its one attempt has ended. */
  async sendExample(
    caller: Caller,
    path: EndpointPath,
    type: string,
    callerLeft: AbortSignal,
  ): Promise<string> {
    const { id: webhookId, tenant } = await this.endpoints.find(caller, path);
    const example =
      type === PING.name
        ? PING.example
        : exampleOf(found(await findEventType(this.db, type, { publicOnly: true }), 'event type'));
    if (!example) {
      throw Problem.inField('eventType', 'has no example in the catalogue');
    }
    const { event_id: id } = await this.pinger.ping(caller, webhookId, { type, example }, callerLeft);
    caller.madeEventId = id;
    const { acceptedAt } = await findEvent(this.db, caller, id, tenant);
    return messageJson({ id, type, acceptedAt, channels: null, tags: null, deliverAt: null }, example);
  }

  async stats(caller: Caller, path: EndpointPath, query: StatsQuery): Promise<EndpointStats> {
    const { id } = await this.endpoints.find(caller, path);
    const until = new Date(Math.min(query.until?.getTime() ?? Infinity, Date.now()));
    const { since = new Date(until.getTime() - STATS_DAYS * DAY) } = query;
    if (until.getTime() - since.getTime() > STATS_DAYS * DAY + CLOCK_MARGIN_MS) {
      throw Problem.inField('since', `must be at most ${STATS_DAYS} days before the end of the period`);
    }
    const step = since.getTime() > Date.now() - DAY ? 'minute' : 'hour';
    const { totals, backlog } = await this.statistics.read(caller, { webhook_id: id, step, since, until });
    return { success: totals.delivered, fail: totals.failed, pending: backlog, sending: 0, canceled: 0 };
  }
}

function presentTask({ id, status, selection, done, created_at, finished_at }: JobView): BackgroundTask {
  const isReplay = String(selection.include) === String(INCLUDED['endpoint.replay']);
  return {
    id,
    status: TASK_STATUSES[status],
    task: isReplay ? 'endpoint.replay' : 'endpoint.recover',
    updatedAt: finished_at ?? created_at,
    data: { messagesSent: done },
  };
}
