import type { QueryOf, Schemas } from '#sdk';
import type { Context } from '../client/connection.js';
import { printList, type ListOptions } from '../terminal/listing.js';
import { printResult } from '../terminal/output.js';
import { details } from '../terminal/table.js';
import { paragraphs, section, shortTime } from '../terminal/words.js';

export function listRejected(
  context: Context,
  options: ListOptions & QueryOf<'/api/rejected-records'>,
): Promise<void> {
  const { tenant, topic } = options;
  return printList(context, options, {
    of: 'rejected records',
    rows: (limit) => context.api.list('/api/rejected-records', { query: { tenant, topic, limit } }),
    columns: {
      id: (record) => record.id,
      topic: (record) => record.topic,
      tenant: (record) => record.tenants.join(', ') || null,
      rejected: (record) => shortTime(record.rejected_at),
      reason: (record) => record.reason,
    },
  });
}

export async function showRejected(context: Context, id: string): Promise<void> {
  const { data } = await context.api.get('/api/rejected-records/{id}', { path: { id } });
  const head = details({
    Record: data.id,
    Reason: data.reason,
    From: positionOf(data),
    Tenant: data.tenants.join(', ') || null,
    Event: data.event_id,
    Key: decoded(data.key_base64),
    Value: data.withheld ? 'not kept, since its source leaves fields out' : null,
    Rejected: shortTime(data.rejected_at),
  });
  const headers = data.headers.map(({ name, value_base64 }) => `${name}: ${decoded(value_base64)}`);
  printResult(
    context,
    data,
    paragraphs(head, section('Headers', headers.join('\n')), section('Value', data.value)),
  );
}

export async function reprocess(context: Context, id: string): Promise<void> {
  const { data } = await context.api.post('/api/rejected-records/{id}/reprocess', { path: { id } });
  printResult(context, data, `Accepted ${id} as the event ${data.event_id}.`);
}

function positionOf({ topic, partition, offset }: Schemas['RejectedRecord']): string {
  return `${topic}, partition ${partition}, offset ${offset}`;
}

function decoded(base64: string | null): string {
  return Buffer.from(base64 ?? '', 'base64').toString();
}
