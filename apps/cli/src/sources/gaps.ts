import type { Context } from '../client/connection.js';
import { printList, type ListOptions } from '../terminal/listing.js';
import { printResult } from '../terminal/output.js';
import { shortTime } from '../terminal/words.js';
import { describeGap } from './describe-gap.js';

export function listGaps(context: Context, options: ListOptions & { topic?: string }): Promise<void> {
  const { topic } = options;
  return printList(context, options, {
    of: 'gaps',
    rows: (limit) => context.api.list('/api/source-gaps', { query: { topic, limit } }),
    columns: {
      id: (gap) => gap.id,
      partition: (gap) => `${gap.topic}/${gap.partition}`,
      found: (gap) => shortTime(gap.found_at),
      acknowledged: (gap) => gap.acknowledged_at && shortTime(gap.acknowledged_at),
      what: describeGap,
    },
  });
}

export async function acknowledgeGap(context: Context, id: string): Promise<void> {
  const { data } = await context.api.post('/api/source-gaps/{id}/acknowledge', { path: { id } });
  printResult(context, data, `Acknowledged ${id}: on ${data.topic}/${data.partition}, ${describeGap(data)}.`);
}
