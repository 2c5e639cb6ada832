import type { Subject, Subjects } from './subjects.js';
import * as term from './terms.js';
import type { Term } from './terms.js';

export interface Route {
  name: string;
  /** Its name, unless this is given. */
  pathOf?: (subject: Subject) => string;
  subjectOf?: (subjects: Subjects) => Subject;
  /** Each is tried alone and in mixes. */
  terms?: Record<string, Term>;
  /** Tried alone only, and may end early. */
  unindexed?: Record<string, Term>;
  /** In every call. A page size, unless this is given. */
  always?: Term[];
  /** Whether a tenant's key is refused. */
  isForOperator?: true;
  /** Whether it has a next page even at its end. */
  isEndless?: true;
}

const { tenant, type, tag, key, status, period, webhookId: webhook_id, response: response_status } = term;

const OF_DELIVERY = { event_id: term.eventId, type, tag, key, status, response_status, period };
const storyOf = ({ eventId }: Subject): string => `events/${eventId}`;

export const ROUTES: Route[] = [
  { name: 'events', terms: { id: term.id, tenant, type, tag, key, period } },
  { name: 'events/:id', pathOf: storyOf, always: [] },
  {
    name: 'events/:id, the widest fan-out',
    pathOf: storyOf,
    subjectOf: (subjects) => subjects.ofWidestFanOut(),
    always: [],
  },
  { name: 'event-feed', terms: { tenant }, always: [term.pageSize, term.feedCursor], isEndless: true },
  {
    name: 'deliveries',
    terms: { tenant, webhook_id, ...OF_DELIVERY },
    unindexed: { 'a rare 2xx': term.rareSuccess },
  },
  {
    name: 'webhooks/:id/deliveries',
    pathOf: ({ webhookId }) => `webhooks/${webhookId}/deliveries`,
    terms: OF_DELIVERY,
  },
  {
    name: 'dead-letters',
    terms: {
      tenant,
      webhook_id,
      type,
      tag,
      key,
      reason: term.reason,
      last_error: term.lastError,
      response_status: term.failure,
      period,
    },
  },
  { name: 'dead-letters/causes', terms: { tenant, webhook_id, period } },
  { name: 'statistics', terms: { tenant, webhook_id }, always: [term.steps] },
  {
    name: 'webhooks',
    terms: { tenant, state: term.webhookState, url: term.partOfUrl, external_id: term.externalId },
  },
  { name: 'jobs', terms: { tenant, status: term.jobStatus } },
  { name: 'event-types' },
  { name: 'tenants', terms: { search: term.partOfTenant }, isForOperator: true },
  { name: 'keys', terms: { tenant }, isForOperator: true },
  {
    name: 'audit',
    terms: { tenant, key_id: term.keyId, action: term.action, target: term.target, period },
    isForOperator: true,
  },
  { name: 'rejected-records', terms: { tenant, topic: term.topic }, isForOperator: true },
];
