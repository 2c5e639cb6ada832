import type { QueryOf } from '#sdk';
import type { Context } from '../client/context.js';
import { printList, type ListOptions } from '../terminal/listing.js';
import { printResult } from '../terminal/output.js';
import { describeWebhook, stateOf } from './describe.js';

const MOST_TYPES_LISTED = 3;

interface Search extends ListOptions, Pick<QueryOf<'/api/webhooks'>, 'tenant' | 'state'> {
  urlContains?: string;
  externalId?: string;
}

export function listWebhooks(context: Context, options: Search): Promise<void> {
  const { tenant, state, urlContains: url, externalId: external_id } = options;
  return printList(context, options, {
    of: 'webhooks',
    rows: (limit) => context.api.list('/api/webhooks', { query: { tenant, state, url, external_id, limit } }),
    columns: {
      id: ({ id }) => id,
      tenant: (webhook) => webhook.tenant,
      state: stateOf,
      url: (webhook) => webhook.url,
      events: ({ events }) =>
        events.slice(0, MOST_TYPES_LISTED).join() + (events.length > MOST_TYPES_LISTED ? ',…' : ''),
    },
  });
}

export async function showWebhook(context: Context, id: string): Promise<void> {
  const { data } = await context.api.get('/api/webhooks/{id}', { path: { id } });
  printResult(context, data, describeWebhook(data));
}
