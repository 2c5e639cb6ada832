import type { QueryOf, Schemas } from '#sdk';
import type { Context } from '../client/connection.js';
import { confirm, type ConfirmOptions } from '../terminal/confirm.js';
import { printList, type ListOptions } from '../terminal/listing.js';
import { printResult } from '../terminal/output.js';
import { details } from '../terminal/table.js';
import { paragraphs, section, shortTime } from '../terminal/words.js';
import { describeDelivery } from './describe-delivery.js';

interface Whose {
  tenant?: string;
}

export function listEvents(
  context: Context,
  options: ListOptions & QueryOf<'/api/events'> & { orderingKey?: string },
): Promise<void> {
  const { id, tenant, type, tag, orderingKey: key, since, until } = options;
  return printList(context, options, {
    of: 'events',
    rows: (limit) =>
      context.api.list('/api/events', { query: { id, tenant, type, tag, key, since, until, limit } }),
    columns: {
      id: (event) => event.id,
      tenant: (event) => event.tenant,
      type: markedType,
      accepted: (event) => shortTime(event.accepted_at),
    },
  });
}

export async function showEvent(context: Context, id: string, query: Whose): Promise<void> {
  const { data } = await context.api.get('/api/events/{id}', { path: { id }, query });
  printResult(context, data, tellStory(data));
}

export async function cancelEvent(
  context: Context,
  id: string,
  options: Whose & ConfirmOptions,
): Promise<void> {
  await confirm(options, `Cancel ${id}? It can never be sent afterwards.`);
  const { data } = await context.api.post('/api/events/{id}/cancel', {
    path: { id },
    query: { tenant: options.tenant },
  });
  printResult(context, data, `Cancelled ${id}.`);
}

export async function eraseEvent(
  context: Context,
  id: string,
  options: Whose & ConfirmOptions,
): Promise<void> {
  await confirm(options, `Erase ${id}, with its deliveries and attempts? It can never be sent again.`);
  await context.api.delete('/api/events/{id}', { path: { id }, query: { tenant: options.tenant } });
  printResult(context, { id, erased: true }, `Erased ${id}.`);
}

export function markedType({ type, test }: Schemas['Event']): string {
  return test ? `${type} (test)` : type;
}

function tellStory({ deliveries, not_sent, payload, ...event }: Schemas['EventStory']): string {
  const hasNoWebhooks = !event.erased_at && !event.matching && deliveries.length + not_sent.length === 0;
  const omissions = not_sent.map(
    ({ webhook_id, url, explanation }) => `${webhook_id}  ${url}  ${explanation}`,
  );
  return paragraphs(
    details({
      Event: event.id,
      Tenant: event.tenant,
      Type: markedType(event),
      Tags: event.tags?.join(', '),
      Key: event.key,
      Channels: event.channels.join(', '),
      Accepted: shortTime(event.accepted_at),
      'Scheduled for': shortTime(event.deliver_at),
      Cancelled: shortTime(event.cancelled_at),
      Erased: shortTime(event.erased_at),
    }),
    section('Body', payload),
    section('Deliveries', deliveries.map(describeDelivery).join('\n')),
    section('Not sent to', omissions.join('\n')),
    event.matching && 'It is still being matched with webhooks, so more may get it.',
    event.erased_at && 'Its deliveries and their attempts were erased with it.',
    hasNoWebhooks && 'It was sent nowhere, since its tenant has no webhooks.',
  );
}
