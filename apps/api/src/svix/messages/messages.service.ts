import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { searchEvents } from '#store';
import type { Caller } from '../../access/caller.js';
import { EventsService } from '../../events/events.service.js';
import { found } from '../../http/problem.js';
import { ApplicationsService } from '../applications/applications.service.js';
import type { SvixPage } from '../paging.js';
import type { Message } from './message.js';
import { eventTermsOf, type MessagePath, type MessageQuery } from './message.schemas.js';
import { DELIVERY_POSITIONS, pageOf, windowOf } from './search-page.js';
import { findMessage, withMessages, type StoredMessage } from './stored-messages.js';

/** Events, as Svix's messages. */
@Injectable()
export class MessagesService {
  constructor(
    private readonly db: EntityManager,
    private readonly applications: ApplicationsService,
    private readonly events: EventsService,
  ) {}

  async find(caller: Caller, path: MessagePath): Promise<StoredMessage> {
    const tenant = await this.applications.find(caller, path.tenant);
    return findMessage(this.db, caller, tenant, path.eventId);
  }

  async list(caller: Caller, application: string, query: MessageQuery): Promise<SvixPage<Message>> {
    const { id: tenant } = await this.applications.find(caller, application);
    const terms = { ...eventTermsOf(caller, query), ...windowOf(query, DELIVERY_POSITIONS), tenant };
    const listing = await this.db.transaction('REPEATABLE READ', async (db) => {
      const { keys, cursor } = await searchEvents(db, terms);
      return withMessages(db, caller, { rows: keys, cursor }, query.with_content);
    });
    return pageOf(query, DELIVERY_POSITIONS, listing, ({ message }) => message);
  }

  async get(caller: Caller, path: MessagePath, withContent: boolean): Promise<Message> {
    const { seq } = await this.find(caller, path);
    const listing = { rows: [{ event: seq, endpoint: 0 }], cursor: null };
    const { rows } = await withMessages(this.db, caller, listing, withContent);
    return found(rows[0], 'message').message;
  }

  async expunge(caller: Caller, path: MessagePath): Promise<void> {
    const { id, tenant } = await this.find(caller, path);
    await this.events.erase(caller, id, { tenant });
  }
}
