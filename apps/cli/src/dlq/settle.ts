import type { Context } from '../client/context.js';
import { EXIT, Failure, UsageError } from '../client/exit-code.js';
import { runInBulk, type BulkOptions } from '../jobs/bulk.js';
import { JOB_WORDS } from '../jobs/describe.js';
import { printResult } from '../terminal/output.js';
import { termsOf, type Selection } from './selection.js';

type Way = 'replay' | 'discard';

type SettleOptions = Selection & BulkOptions & { all?: boolean };

type Settle = (
  context: Context,
  webhookId: string | undefined,
  eventId: string | undefined,
  options: SettleOptions,
) => Promise<void>;

/** Replays or discards one dead letter, or many. */
export function settler(way: Way): Settle {
  return async (context, webhookId, eventId, options) => {
    const terms = termsOf(options);
    const isBulk = options.all === true || Object.values<unknown>(terms).some((term) => term !== undefined);
    if (webhookId === undefined && (isBulk || options.dryRun)) {
      return runInBulk(context, options, (run) =>
        context.api.post(`/api/dead-letters/${way}`, { body: { ...terms, ...run, all: options.all } }),
      );
    }
    if (webhookId === undefined || eventId === undefined || isBulk) {
      throw new UsageError(
        `Either name one dead letter, as in \`hookline dlq ${way} WEBHOOK EVENT\`, or choose many with options such as --webhook, --tenant, --since or --all.`,
      );
    }
    return settleOne(context, way, { id: webhookId, eventId }, options.dryRun === true);
  };
}

async function settleOne(
  context: Context,
  way: Way,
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
    await api.post(`/api/webhooks/{id}/deliveries/{eventId}/${way === 'replay' ? 'retry' : 'discard'}`, {
      path,
    });
  }
  const result = { kind: way, webhook_id: id, event_id: eventId, dry_run: isDryRun };
  printResult(context, result, `${isDryRun ? `Would ${way}` : JOB_WORDS[way].did} ${eventId} for ${id}.`);
}
