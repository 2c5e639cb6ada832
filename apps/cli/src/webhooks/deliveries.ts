import type { QueryOf } from '#sdk';
import type { Context } from '../client/context.js';
import { runInBulk, type BulkOptions } from '../jobs/bulk.js';
import { printList, type ListOptions } from '../terminal/listing.js';
import { shortTime } from '../terminal/words.js';

interface Search
  extends ListOptions, Pick<QueryOf<'/api/deliveries'>, 'status' | 'type' | 'since' | 'until'> {
  response?: number;
}

export function listDeliveries(context: Context, id: string, options: Search): Promise<void> {
  const { status, type, since, until, response: response_status } = options;
  return printList(context, options, {
    of: 'deliveries',
    rows: (limit) =>
      context.api.list('/api/webhooks/{id}/deliveries', {
        path: { id },
        query: { status, type, since, until, response_status, limit },
      }),
    columns: {
      event: (delivery) => delivery.event_id,
      type: (delivery) => delivery.event_type,
      created: (delivery) => shortTime(delivery.created_at),
      status: (delivery) => delivery.status,
      attempts: (delivery) => delivery.attempt_count,
      'last answer': (delivery) => delivery.response_status ?? delivery.last_error,
    },
  });
}

interface Recovery extends BulkOptions {
  since: string;
  until?: string;
  type?: string;
}

export function recover(context: Context, id: string, options: Recovery): Promise<void> {
  const { since, type } = options;
  return runInBulk(context, options, (terms) =>
    context.api.post('/api/webhooks/{id}/recover', { path: { id }, body: { since, type, ...terms } }),
  );
}
