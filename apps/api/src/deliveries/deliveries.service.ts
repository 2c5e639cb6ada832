import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { Settings, stepsUsedAt } from '#core';
import {
  Attempt,
  discardDeadLetters,
  findEventSeqs,
  isInternalEvent,
  mostStepsUsed,
  readWaits,
  replayDeliveries,
  restoreDeadLetters,
  searchDeliveries,
  type Delivery,
  type DeliveryKey,
  type DeliveryTerms,
  type Endpoint,
} from '#store';
import type { Caller } from '../access/caller.js';
import { checkSearchedType } from '../event-types/check-patterns.js';
import { termsOf } from '../events/subject-terms.js';
import { cursorOf, type Page } from '../http/paging.js';
import { Problem } from '../http/problem.js';
import { findAnyEndpoint, findEndpoint, findOwners, requireActive } from '../webhooks/find-endpoint.js';
import { NO_SUCH_DELIVERY, findDelivery, loadAttempts, loadDeliveries } from './deliveries-query.js';
import { DeliveryBodies } from './delivery-bodies.js';
import type {
  DeliveryDetail,
  DeliveryPath,
  DeliverySearch,
  DeliveryView,
  Queued,
} from './delivery.schemas.js';
import { presentAttempt, presentHold, presenterOf } from './present.js';

/** Every attempt is kept, so a tenant cannot add to one delivery's for ever. */
const MOST_ATTEMPTS_TO_RETRY = 1000;

@Injectable()
export class DeliveriesService {
  constructor(
    private readonly db: EntityManager,
    private readonly bodies: DeliveryBodies,
    private readonly settings: Settings,
  ) {}

  async search(caller: Caller, query: DeliverySearch, more: DeliveryTerms = {}): Promise<Page<DeliveryView>> {
    const { event_id: eventId, response_status: responseStatus, retry_step: step, ...terms } = query;
    const { tenant, endpoint } = await findOwners(this.db, caller, query);
    const search = {
      ...terms,
      ...termsOf(caller, query),
      ...more,
      eventId,
      responseStatus,
      tenant,
      endpoint: endpoint?.seq,
    };
    await checkSearchedType(this.db, { type: query.type, tenant, ...caller.sight });
    // From one snapshot, so that what is shown is what was found.
    return this.db.transaction('REPEATABLE READ', async (db) => {
      const stepsUsed =
        step === undefined
          ? undefined
          : stepsUsedAt(step, this.settings.retrySchedule, await mostStepsUsed(db));
      const { keys, cursor } = await searchDeliveries(db, { ...search, stepsUsed, ...caller.sight });
      const deliveries = await loadDeliveries(db, keys);
      return {
        data: deliveries.map(await presenterOf(db, deliveries)),
        next_cursor: cursor && cursorOf(cursor),
      };
    });
  }

  async get(caller: Caller, path: DeliveryPath): Promise<DeliveryDetail> {
    // From one snapshot, so that the status and the attempts agree.
    const { endpoint, delivery, view } = await this.db.transaction('REPEATABLE READ', async (db) => {
      const endpoint = await findAnyEndpoint(db, caller, path.id);
      const delivery = await findDelivery(db, endpoint, path.eventId, caller.sight);
      const attempts = await loadAttempts(db, delivery.eventSeq, delivery.endpointSeq);
      const present = await presenterOf(db, [delivery]);
      return { endpoint, delivery, view: { ...present(delivery), attempts: attempts.map(presentAttempt) } };
    });
    return {
      ...view,
      payload: await this.bodies.payloadOf(caller, endpoint, delivery),
      restorable_until: this.restorableUntil(delivery),
    };
  }

  async retry(caller: Caller, { id, eventId }: DeliveryPath): Promise<Queued> {
    const endpoint = await findEndpoint(this.db, caller, id);
    const [event] = await findEventSeqs(this.db, eventId, endpoint.tenant, caller.sight);
    if (event === undefined) throw new Problem(404, NO_SUCH_DELIVERY);
    if (caller.isBound) await this.checkAttemptCount(endpoint, event);
    else if (await isInternalEvent(this.db, event)) {
      throw new Problem(409, 'the event is internal, so no endpoint can get it');
    }
    const [result] = await replayDeliveries(this.db, [{ webhookId: id, eventId }]);
    if (result === 'no such delivery') throw new Problem(404, NO_SUCH_DELIVERY);
    if (result === 'event cancelled') throw new Problem(409, 'the event was cancelled, so it is never sent');
    requireActive({ id, active: result !== 'disabled' });
    const [wait] = await readWaits(this.db, [{ event, endpoint: endpoint.seq }]);
    const hold = presentHold(wait);
    return hold && hold.reason !== 'queue' ? { status: 'queued', hold } : { status: 'queued' };
  }

  async discard(caller: Caller, path: DeliveryPath): Promise<void> {
    if ((await discardDeadLetters(this.db, [await this.findKey(caller, path)])) === 0) {
      throw new Problem(409, 'the delivery is not dead');
    }
  }

  async restore(caller: Caller, path: DeliveryPath): Promise<void> {
    if ((await restoreDeadLetters(this.db, [await this.findKey(caller, path)])) === 0) {
      throw new Problem(409, 'the delivery has no discard to undo');
    }
  }

  private async findKey(caller: Caller, { id, eventId }: DeliveryPath): Promise<DeliveryKey> {
    const delivery = await findDelivery(
      this.db,
      await findEndpoint(this.db, caller, id),
      eventId,
      caller.sight,
    );
    return { event: delivery.eventSeq, endpoint: delivery.endpointSeq };
  }

  private restorableUntil({ status, cancelReason, finishedAt }: Delivery): string | null {
    const keptFrom = (time: Date): string =>
      new Date(time.getTime() + this.settings.retentionMs).toISOString();
    if (status === 'dead') return keptFrom(new Date());
    return cancelReason === 'discarded' && finishedAt ? keptFrom(finishedAt) : null;
  }

  private async checkAttemptCount({ seq }: Endpoint, eventSeq: number): Promise<void> {
    if ((await this.db.countBy(Attempt, { eventSeq, endpointSeq: seq })) < MOST_ATTEMPTS_TO_RETRY) return;
    throw new Problem(
      409,
      `the delivery has had ${MOST_ATTEMPTS_TO_RETRY} attempts, so only the operator can retry it`,
    );
  }
}
