import type { BodyOf, QueryOf, Schemas } from '#sdk';
import type { Context } from '../client/connection.js';
import { EXIT } from '../client/exit-code.js';
import {
  describeAnswer,
  describeDiagnosis,
  describeStatus,
  isAccepted,
} from '../events/describe-delivery.js';
import { runInBulk, type BulkOptions } from '../jobs/bulk.js';
import { printList, type ListOptions } from '../terminal/listing.js';
import { printResult } from '../terminal/output.js';
import { table, type Columns } from '../terminal/table.js';
import { shortTime } from '../terminal/words.js';

interface Search
  extends ListOptions, Pick<QueryOf<'/api/deliveries'>, 'status' | 'type' | 'tag' | 'since' | 'until'> {
  response?: string;
  orderingKey?: string;
}

const DELIVERY_COLUMNS: Columns<Schemas['Delivery']> = {
  event: (delivery) => delivery.event_id,
  type: (delivery) => delivery.event_type,
  created: (delivery) => shortTime(delivery.created_at),
  status: describeStatus,
  attempts: (delivery) => delivery.attempt_count,
  'last answer': (delivery) => delivery.response_status ?? delivery.last_error,
};

function termsOf({
  status,
  type,
  tag,
  orderingKey,
  since,
  until,
  response,
}: Search): QueryOf<'/api/deliveries'> {
  return { status, type, tag, key: orderingKey, since, until, response_status: response };
}

export function listDeliveries(context: Context, id: string, options: Search): Promise<void> {
  return printList(context, options, {
    of: 'deliveries',
    rows: (limit) =>
      context.api.list('/api/webhooks/{id}/deliveries', {
        path: { id },
        query: { ...termsOf(options), limit },
      }),
    columns: DELIVERY_COLUMNS,
  });
}

export function searchDeliveries(
  context: Context,
  options: Search & { tenant?: string; webhook?: string; event?: string },
): Promise<void> {
  const query = {
    ...termsOf(options),
    tenant: options.tenant,
    webhook_id: options.webhook,
    event_id: options.event,
  };
  return printList(context, options, {
    of: 'deliveries',
    rows: (limit) => context.api.list('/api/deliveries', { query: { ...query, limit } }),
    columns: { tenant: ({ tenant }) => tenant, webhook: ({ webhook_id }) => webhook_id, ...DELIVERY_COLUMNS },
  });
}

type Recovery = BulkOptions &
  Pick<BodyOf<'post', '/api/webhooks/{id}/recover'>, 'since' | 'type' | 'include' | 'enable'>;

export function recover(context: Context, id: string, options: Recovery): Promise<void> {
  const { since, type, include, enable } = options;
  return runInBulk(context, options, ({ dry_run, until }) =>
    context.api.post('/api/webhooks/{id}/recover', {
      path: { id },
      body: { since, until, type, include, enable, dry_run },
    }),
  );
}

export async function sendTest(context: Context, id: string, body: { type?: string }): Promise<void> {
  const result = await context.api.post('/api/webhooks/{id}/test', { path: { id }, body });
  const { event_id } = result;
  if (!('attempt' in result)) {
    printResult(context, result, `Queued ${event_id}, for a consumer to fetch.`);
    return;
  }
  const { attempt } = result;
  const lines = [
    `Sent ${event_id} to ${attempt.url}`,
    describeAnswer(attempt),
    ...describeDiagnosis(attempt),
  ];
  printResult(context, result, lines.join('\n'));
  if (!isAccepted(attempt)) process.exitCode = EXIT.failed;
}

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
