import type { Context } from '../client/connection.js';
import { runInBulk, type BulkOptions } from '../jobs/bulk.js';
import { note, outputClosed, outputTaken, print } from '../terminal/output.js';
import { counted } from '../terminal/words.js';

interface Whose {
  tenant: string;
}

export function eraseTag(context: Context, tag: string, options: Whose & BulkOptions): Promise<void> {
  // Rejected records are erased too, and the count is of events alone.
  return runInBulk(context, { ...options, evenIfNone: true }, ({ dry_run }) =>
    context.api.post('/api/tenants/{tenant}/erase-tag', {
      path: { tenant: options.tenant },
      body: { tag, dry_run },
    }),
  );
}

/** Prints JSON Lines as fast as they are taken, so that an export of any size is never held whole. */
export async function exportTag({ api }: Context, tag: string, { tenant }: Whose): Promise<void> {
  const counts = { event: 0, rejected_record: 0 };
  const input = { path: { tenant }, query: { tag, limit: 250 } };
  for await (const item of api.list('/api/tenants/{tenant}/export-tag', input)) {
    print(JSON.stringify(item));
    counts[item.kind]++;
    await outputTaken();
    if (outputClosed.aborted) return;
  }
  note(
    `Exported ${counted(counts.event, 'event')} and ${counted(counts.rejected_record, 'rejected record')}.`,
  );
}
