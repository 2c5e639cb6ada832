import type { IncomingHttpHeaders } from 'node:http';
import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { Settings, millisecondsOf } from '#core';
import type { Tenant } from '#store';
import type { CalledRequest } from '../../access/caller.js';
import type { Accepted } from '../../events/http-intake.js';
import { Publishing } from '../../events/publishing.js';
import { idempotencyKeyIn } from '../../http/idempotency.js';
import { Problem } from '../../http/problem.js';
import { ApplicationsService } from '../applications/applications.service.js';
import { messageIdOf } from './message-ids.js';
import { NO_PAYLOAD, messageJson, type MessageFacts } from './message.js';
import {
  checkPayloadRetention,
  eventOf,
  readMessage,
  type MessageIn,
  type WrittenMessage,
} from './read-message.js';
import { findMessage } from './stored-messages.js';

/** Publishes a message as an event. */
@Injectable()
export class MessagePublishing {
  constructor(
    private readonly db: EntityManager,
    private readonly applications: ApplicationsService,
    private readonly publishing: Publishing,
    private readonly settings: Settings,
  ) {}

  /** Gives the message as JSON. */
  async publish(
    request: CalledRequest,
    application: string,
    body: Buffer,
    withContent: boolean,
  ): Promise<string> {
    const { caller, headers } = request;
    const message = readMessage(body);
    const { fields, payload } = message;
    const tenant = await this.applications.findOrCreate(request, application, fields.application);
    const ownRetentionMs = tenant.retention === null ? Infinity : millisecondsOf(tenant.retention);
    checkPayloadRetention(fields, Math.min(ownRetentionMs, this.settings.retentionMs));

    const { event, isRepeat } = await this.store(request, tenant, message);
    if (isRepeat && fields.eventId !== undefined && !mayBeRetry(headers)) throw idConflict(fields);
    // The caller has given this very message, so it is found even if its type is internal.
    const first = isRepeat
      ? await findMessage(this.db, caller, tenant, event.id, { publicOnly: false })
      : undefined;
    // The first message was erased, so this one cannot be confirmed as its repeat, and it will not be sent.
    if (first?.isErased) throw idConflict(fields);
    const facts: MessageFacts = {
      id: event.id,
      type: event.type,
      acceptedAt: first?.acceptedAt ?? new Date(event.publishedAt),
      channels: event.channels ?? null,
      tags: event.tags ?? null,
      deliverAt: event.deliverAt === undefined ? null : new Date(event.deliverAt),
    };
    return messageJson(facts, withContent ? payload.bytes.toString() : NO_PAYLOAD);
  }

  private async store(
    { caller, headers }: CalledRequest,
    tenant: Tenant,
    message: WrittenMessage,
  ): Promise<Accepted> {
    const { eventId } = message.fields;
    const id = messageIdOf(tenant, { eventId, key: idempotencyKeyIn(headers) });
    try {
      return await this.publishing.publishOne(caller, headers, {
        size: message.json.bytes.length,
        id: () => id,
        read: (defaults) => eventOf(message, { ...defaults, tenant: tenant.id }),
      });
    } catch (error) {
      const isConflict = error instanceof Problem && error.status === 409;
      throw isConflict ? idConflict(message.fields) : error;
    }
  }
}

/**
 * Svix rejects a repeated `eventId` with 409, unless the idempotency key is the first call's. That key is not stored,
 * so any key that the caller chose counts. The clients' own keys start with `auto_`, and they mark their retries.
 */
function mayBeRetry(headers: IncomingHttpHeaders): boolean {
  return 'svix-retry-count' in headers || idempotencyKeyIn(headers)?.startsWith('auto_') === false;
}

function idConflict({ eventId }: MessageIn): Problem {
  const field = eventId === undefined ? 'idempotency-key' : 'eventId';
  return Problem.inField(field, 'was used for an earlier message', 409);
}
