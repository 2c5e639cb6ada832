import type { QueryOf, Schemas } from '#sdk';
import type { Context } from '../client/context.js';
import { printResult } from '../terminal/output.js';
import { table, type Columns } from '../terminal/table.js';
import { shortTime } from '../terminal/words.js';

type Row = Omit<Schemas['Statistics']['series'][number], 'backlog'>;

const COLUMNS: Columns<Row> = {
  from: ({ at }) => shortTime(at),
  attempts: ({ attempts }) => attempts,
  delivered: ({ delivered }) => delivered,
  failed: ({ failed }) => failed,
  dead: ({ dead }) => dead,
  // Rounded down, so that 100% means no failure.
  success: ({ attempts, delivered }) => `${Math.floor((delivered * 1000) / attempts) / 10}%`,
  'mean ms': (row) => row.mean_duration_ms,
  'p50 ms': (row) => row.p50_duration_ms,
  'p95 ms': (row) => row.p95_duration_ms,
};

export async function showStatistics(
  context: Context,
  id: string | undefined,
  options: QueryOf<'/api/statistics'>,
): Promise<void> {
  const { data } = await context.api.get('/api/statistics', { query: { ...options, webhook_id: id } });
  const busy = data.series.filter(({ attempts }) => attempts > 0);
  const text =
    busy.length > 0
      ? table(COLUMNS, [...busy, { ...data.totals, at: 'Total' }])
      : 'No attempts were made in this period.';
  printResult(context, data, text);
}
