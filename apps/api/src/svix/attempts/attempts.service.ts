import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import {
  eraseKeptAnswers,
  eraseResponse,
  findAttempt,
  searchAttemptsAtEndpoint,
  searchAttemptsOfEvent,
  type AttemptKey,
  type AttemptSearch,
  type FoundAttempt,
} from '#store';
import type { Caller } from '../../access/caller.js';
import { found } from '../../http/problem.js';
import { ApplicationsService } from '../applications/applications.service.js';
import type { EndpointPath } from '../endpoints/endpoint.schemas.js';
import { findSvixEndpoint, svixIdOf } from '../endpoints/find-endpoint.js';
import { eventTermsOf, type MessagePath } from '../messages/message.schemas.js';
import { MessagesService } from '../messages/messages.service.js';
import { pageOf, windowOf } from '../messages/search-page.js';
import { withMessages, type StoredMessage } from '../messages/stored-messages.js';
import type { SvixPage } from '../paging.js';
import { ATTEMPT_IDS } from './attempt-ids.js';
import {
  presentAttempt,
  type AttemptPath,
  type EndpointAttemptsQuery,
  type MessageAttempt,
  type MessageAttemptsQuery,
  type StatusesQuery,
} from './attempt.schemas.js';
import { loadEndpoints } from './load-endpoints.js';
import { outcomesWith } from './statuses.js';

/** What Svix gives in place of a response that is gone. */
const EXPUNGED = 'EXPUNGED';

@Injectable()
export class AttemptsService {
  constructor(
    private readonly db: EntityManager,
    private readonly applications: ApplicationsService,
    private readonly messages: MessagesService,
  ) {}

  async ofMessage(
    caller: Caller,
    path: MessagePath,
    query: MessageAttemptsQuery,
  ): Promise<SvixPage<MessageAttempt>> {
    const message = await this.messages.find(caller, path);
    const { endpoint_id: name } = query;
    const endpoint =
      name === undefined ? undefined : await findSvixEndpoint(this.db, caller, message.tenant, name);
    const search = { ...searchOf(caller, query), endpoint: endpoint?.seq };
    return this.db.transaction('REPEATABLE READ', async (db) => {
      const { attempts, cursor } = await searchAttemptsOfEvent(db, message.seq, search);
      const present = await presenterOf(db, message, attempts, query);
      return pageOf(query, ATTEMPT_IDS, { rows: attempts, cursor }, present);
    });
  }

  async atEndpoint(
    caller: Caller,
    path: EndpointPath,
    query: EndpointAttemptsQuery,
  ): Promise<SvixPage<MessageAttempt>> {
    const { id: tenant } = await this.applications.find(caller, path.tenant);
    const endpoint = await findSvixEndpoint(this.db, caller, tenant, path.id);
    const search = { ...searchOf(caller, query), endpoint: endpoint.seq };
    const listing = await this.db.transaction('REPEATABLE READ', async (db) => {
      const { attempts, cursor } = await searchAttemptsAtEndpoint(db, search);
      return withMessages(db, caller, { rows: attempts, cursor }, query.with_msg && query.with_content);
    });
    return pageOf(query, ATTEMPT_IDS, listing, ({ message, ...attempt }) => ({
      ...presentAttempt(attempt, { msgId: message.id, endpointId: svixIdOf(endpoint) }, query),
      msg: query.with_msg ? message : undefined,
    }));
  }

  async get(caller: Caller, path: AttemptPath, query: StatusesQuery): Promise<MessageAttempt> {
    const { message, key } = await this.locate(caller, path);
    const attempt = found(await findAttempt(this.db, key), 'attempt');
    return (await presenterOf(this.db, message, [attempt], query))(attempt);
  }

  async expunge(caller: Caller, path: AttemptPath): Promise<void> {
    const { message, key } = await this.locate(caller, path);
    await this.db.transaction(async (db) => {
      found((await eraseResponse(db, key, EXPUNGED)) ? key : undefined, 'attempt');
      // The response that is stored for a test send's idempotency key includes the receiver's response.
      await eraseKeptAnswers(db, message.tenant, [message.id]);
    });
  }

  /** An attempt's id includes its event, which must be the message in the path. */
  private async locate(
    caller: Caller,
    path: AttemptPath,
  ): Promise<{ message: StoredMessage; key: AttemptKey }> {
    const message = await this.messages.find(caller, path);
    const key = ATTEMPT_IDS.read(path.attemptId);
    return { message, key: found(key.event === message.seq ? key : undefined, 'attempt') };
  }
}

function searchOf(caller: Caller, query: MessageAttemptsQuery | EndpointAttemptsQuery): AttemptSearch {
  return {
    ...eventTermsOf(caller, query),
    ...windowOf(query, ATTEMPT_IDS),
    outcomes: outcomesWith(query),
    statusClass: query.status_code_class,
  };
}

async function presenterOf(
  db: EntityManager,
  { id: msgId }: StoredMessage,
  attempts: FoundAttempt[],
  query: StatusesQuery,
): Promise<(attempt: FoundAttempt) => MessageAttempt> {
  const endpointOf = await loadEndpoints(db, attempts);
  return (attempt) => presentAttempt(attempt, { msgId, endpointId: svixIdOf(endpointOf(attempt)) }, query);
}
