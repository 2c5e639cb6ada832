import type { Context } from '../client/context.js';
import { describeDelivery } from '../events/describe-delivery.js';
import { printList, type ListOptions } from '../terminal/listing.js';
import { note, printResult } from '../terminal/output.js';
import { details, table } from '../terminal/table.js';
import { counted, paragraphs, section, shortTime } from '../terminal/words.js';
import { termsOf, type Selection } from './selection.js';

const MOST_CAUSES = 250;

export function listDeadLetters(context: Context, options: Selection & ListOptions): Promise<void> {
  return printList(context, options, {
    of: 'dead letters',
    rows: (limit) => context.api.list('/api/dead-letters', { query: { ...termsOf(options), limit } }),
    columns: {
      webhook: (letter) => letter.webhook_id,
      event: (letter) => letter.event_id,
      tenant: (letter) => letter.tenant,
      type: (letter) => letter.event_type,
      died: (letter) => shortTime(letter.dead_lettered_at),
      error: (letter) => letter.last_error ?? letter.dead_reason,
    },
  });
}

export async function listCauses(context: Context, options: Selection): Promise<void> {
  const query = { ...termsOf(options), limit: MOST_CAUSES };
  const { data, total, complete } = await context.api.get('/api/dead-letters/causes', { query });
  const causes = table(
    {
      count: (cause) => cause.count,
      webhooks: (cause) => cause.webhooks,
      reason: (cause) => cause.reason,
      first: (cause) => shortTime(cause.first_at),
      last: (cause) => shortTime(cause.last_at),
      error: (cause) => cause.last_error,
    },
    data,
  );
  printResult(context, data, total > 0 ? causes : 'No dead letters found.');
  if (!complete) note(`Only the first ${counted(total, 'dead letter')} were counted.`);
  if (data.length === MOST_CAUSES) note(`These are the ${MOST_CAUSES} commonest causes.`);
}

export async function showDeadLetter(context: Context, id: string, eventId: string): Promise<void> {
  const { data } = await context.api.get('/api/webhooks/{id}/deliveries/{eventId}', {
    path: { id, eventId },
  });
  const head = details({
    Event: data.event_id,
    Tenant: data.tenant,
    Type: data.event_type,
    Created: shortTime(data.created_at),
    Died: shortTime(data.dead_lettered_at),
  });
  printResult(
    context,
    data,
    paragraphs(head, section('Body', data.payload), section('Delivery', describeDelivery(data))),
  );
}
