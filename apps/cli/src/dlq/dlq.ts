import type { QueryOf } from '#sdk';
import type { Context } from '../client/connection.js';
import { EXIT, Failure, UsageError } from '../client/exit-code.js';
import { describeDelivery } from '../events/describe-delivery.js';
import { runInBulk, type BulkOptions } from '../jobs/bulk.js';
import { JOB_WORDS } from '../jobs/describe.js';
import { printList, type ListOptions } from '../terminal/listing.js';
import { note, printResult } from '../terminal/output.js';
import { details, table } from '../terminal/table.js';
import { counted, paragraphs, section, shortTime } from '../terminal/words.js';

type Terms = Omit<QueryOf<'/api/dead-letters'>, 'limit' | 'cursor'>;

interface Selection extends Pick<Terms, 'tenant' | 'type' | 'tag' | 'reason' | 'since' | 'until'> {
  webhook?: string;
  response?: string;
  error?: string;
  orderingKey?: string;
}

/** The options that choose dead letters, by the API's names. */
function termsOf(selection: Selection): Terms {
  const { tenant, webhook, type, tag, orderingKey, reason, response, error, since, until } = selection;
  return {
    tenant,
    webhook_id: webhook,
    type,
    tag,
    key: orderingKey,
    reason,
    response_status: response,
    last_error: error,
    since,
    until,
  };
}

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
  const { data, total, cause_count, complete } = await context.api.get('/api/dead-letters/causes', { query });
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
  if (cause_count > data.length) {
    note(`These are the ${data.length} commonest of ${counted(cause_count, 'cause')}.`);
  }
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

type Action = 'replay' | 'discard';

type SettleOptions = Selection & BulkOptions & { all?: boolean };

type Settle = (
  context: Context,
  webhookId: string | undefined,
  eventId: string | undefined,
  options: SettleOptions,
) => Promise<void>;

/** Replays or discards one dead letter, or many. */
export function settler(action: Action): Settle {
  return async (context, webhookId, eventId, options) => {
    const terms = termsOf(options);
    const isBulk = options.all === true || Object.values<unknown>(terms).some((term) => term !== undefined);
    if (webhookId === undefined && (isBulk || options.dryRun)) {
      return runInBulk(context, options, (run) =>
        context.api.post(`/api/dead-letters/${action}`, { body: { ...terms, ...run, all: options.all } }),
      );
    }
    if (webhookId === undefined || eventId === undefined || isBulk) {
      throw new UsageError(
        `Either name one dead letter, as in \`hookline dlq ${action} WEBHOOK EVENT\`, or choose many with options such as --webhook, --tenant, --since or --all.`,
      );
    }
    return settleOne(context, action, { id: webhookId, eventId }, options.dryRun === true);
  };
}

async function settleOne(
  context: Context,
  action: Action,
  path: { id: string; eventId: string },
  isDryRun: boolean,
): Promise<void> {
  const { api } = context;
  const { id, eventId } = path;
  // Hookline would send a delivery again whatever its status. Unlike reading it, a search fetches no payload.
  const found = await api
    .list('/api/webhooks/{id}/deliveries', { path: { id }, query: { event_id: eventId } })
    .next();
  if (found.done) throw new Failure(`${id} has no delivery of ${eventId}.`, EXIT.notFound);
  if (found.value.status !== 'dead') {
    throw new Failure(`That is no dead letter: its status is ${found.value.status}.`);
  }

  if (!isDryRun) {
    await api.post(`/api/webhooks/{id}/deliveries/{eventId}/${action === 'replay' ? 'retry' : 'discard'}`, {
      path,
    });
  }
  const result = { kind: action, webhook_id: id, event_id: eventId, dry_run: isDryRun };
  printResult(
    context,
    result,
    `${isDryRun ? `Would ${action}` : JOB_WORDS[action].did} ${eventId} for ${id}.`,
  );
  if (action === 'discard' && !isDryRun) {
    note('`hookline dlq restore` undoes that, for as long as deliveries are kept.');
  }
}

export async function restoreDeadLetter(context: Context, id: string, eventId: string): Promise<void> {
  await context.api.post('/api/webhooks/{id}/deliveries/{eventId}/restore', { path: { id, eventId } });
  printResult(
    context,
    { kind: 'restore', webhook_id: id, event_id: eventId },
    `Restored ${eventId} for ${id}.`,
  );
}
