import type { Context } from '../client/connection.js';
import { UsageError } from '../client/exit-code.js';
import { note, printResult } from '../terminal/output.js';
import { table } from '../terminal/table.js';
import { shortTime } from '../terminal/words.js';
import { writeDocument } from '../terminal/write-document.js';

export async function showUsage(
  context: Context,
  { month, tenant, csv }: { month?: string; tenant?: string; csv?: boolean },
): Promise<void> {
  if (csv && context.json) throw new UsageError('Give --csv or --json, not both.');
  const report = await context.api.get('/api/usage', { query: { month, tenant } });
  if (csv) {
    await writeDocument(await context.api.exportUsage({ month: report.month, tenant }), undefined);
  } else {
    const rows = table(
      {
        tenant: (row) => row.tenant,
        events: (row) => row.events,
        deliveries: (row) => row.deliveries,
        attempts: (row) => row.attempts,
        bytes: (row) => row.bytes,
      },
      report.data,
    );
    printResult(context, report, report.data.length > 0 ? rows : `There is no usage in ${report.month}.`);
  }
  if (report.status === 'open') note(`${report.month} is still open, so its counts can grow.`);
  if (report.counted_since) note(`It is counted only from ${shortTime(report.counted_since)}.`);
}
