import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { diagnose, isInOwnWords } from '#core';
import { MOST_DEAD_LETTERS_GROUPED, codesOfErrors, deadLetterCauses } from '#store';
import type { Caller } from '../access/caller.js';
import { DeliveriesService } from '../deliveries/deliveries.service.js';
import type { DeliveryView } from '../deliveries/delivery.schemas.js';
import { checkJobType } from '../event-types/check-patterns.js';
import { hashesOf } from '../events/subject-terms.js';
import type { Page } from '../http/paging.js';
import { Problem } from '../http/problem.js';
import type { JobView } from '../jobs/job.schemas.js';
import { JobsService } from '../jobs/jobs.service.js';
import { findEndpoint, findOwners, requireActive, requireUndeleted } from '../webhooks/find-endpoint.js';
import { WebhooksService } from '../webhooks/webhooks.service.js';
import type {
  CauseQuery,
  Causes,
  DeadLetterOrder,
  DeadLetterQuery,
  RecoveryOrder,
} from './dead-letter.schemas.js';
import { errorTermOf } from './unquoted-causes.js';

@Injectable()
export class DeadLettersService {
  constructor(
    private readonly db: EntityManager,
    private readonly deliveries: DeliveriesService,
    private readonly jobs: JobsService,
    private readonly webhooks: WebhooksService,
  ) {}

  async list(
    caller: Caller,
    { since, until, reason, last_error, ...query }: DeadLetterQuery,
  ): Promise<Page<DeliveryView>> {
    return this.deliveries.search(
      caller,
      { ...query, status: 'dead' },
      {
        finishedSince: since,
        finishedUntil: until,
        deadReason: reason,
        lastError: await errorTermOf(this.db, caller, last_error),
        isReplayable: true,
      },
    );
  }

  async causes(
    caller: Caller,
    { since, until, response_status, limit, ...owners }: CauseQuery,
  ): Promise<Causes> {
    const { tenant, endpoint } = await findOwners(this.db, caller, owners);
    const terms = {
      tenant,
      endpoint: endpoint?.seq,
      finishedSince: since,
      finishedUntil: until,
      responseStatus: response_status,
    };
    const causes = await deadLetterCauses(this.db, terms, limit);
    const total = causes[0]?.total ?? 0;
    const coded = await codesOfErrors(
      this.db,
      causes.flatMap(({ lastError }) => lastError ?? []),
    );
    const codeOf = (text: string | null): (typeof coded)[number] | undefined =>
      coded.find(({ error }) => error === text);
    const isShown = (text: string | null): boolean =>
      caller.key.role !== 'support' || isInOwnWords(codeOf(text)?.failureCode);
    return {
      data: causes.map(({ reason, responseStatus, lastError, count, endpoints, firstAt, lastAt }) => ({
        reason,
        response_status: responseStatus,
        last_error: isShown(lastError) ? lastError : null,
        diagnosis: diagnose({
          ...codeOf(lastError),
          responseStatus,
          error: lastError,
          deadReason: reason,
        }),
        count,
        webhooks: endpoints,
        first_at: firstAt.toISOString(),
        last_at: lastAt.toISOString(),
      })),
      total,
      cause_count: causes[0]?.causeCount ?? 0,
      complete: total < MOST_DEAD_LETTERS_GROUPED,
    };
  }

  async start(caller: Caller, kind: 'replay' | 'discard', order: DeadLetterOrder): Promise<JobView> {
    const { tenant, endpoint } = await findOwners(this.db, caller, order);
    if (endpoint) requireUndeleted(endpoint);
    if (endpoint && kind === 'replay') requireActive(endpoint);
    const { webhook_id, type, reason, response_status, last_error, since, until, max_total, dry_run } = order;
    await checkJobType(this.db, { type, tenant, ...caller.sight });
    return this.jobs.start(kind, tenant, {
      webhook_id,
      type,
      ...hashesOf(caller, order),
      reason,
      response_status,
      last_error: await errorTermOf(this.db, caller, last_error),
      since,
      until,
      max_total,
      dry_run,
    });
  }

  async recover(caller: Caller, id: string, { enable, ...order }: RecoveryOrder): Promise<JobView> {
    const endpoint = await findEndpoint(this.db, caller, id);
    if (!enable) requireActive(endpoint);
    await checkJobType(this.db, { type: order.type, tenant: endpoint.tenant, ...caller.sight });
    if (!endpoint.active && !order.dry_run) {
      if (caller.key.role === 'support') throw new Problem(403, 'the role support cannot enable an endpoint');
      // A recovery that is refused must leave it disabled.
      await this.jobs.requireRoom(endpoint.tenant);
      await this.webhooks.update(caller, id, { active: true });
    }
    return this.jobs.start('recover', endpoint.tenant, { ...order, webhook_id: id });
  }
}
