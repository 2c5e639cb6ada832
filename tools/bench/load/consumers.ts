import { AdminClient, pullEvents } from '#sdk';
import type { Service } from '../job.js';
import { Api } from './api.js';
import type { Cohort } from './cohort.js';
import { sequenceIn } from './events.js';

const HANDLERS = 500;

/** Pulls from each of a cohort's endpoints with the SDK's loop and a pull key, until the process ends. */
export async function startConsumers(service: Service, { endpointIds, ledger, plan }: Cohort): Promise<void> {
  const api = new Api(service);
  for (const [index, webhookId] of endpointIds.entries()) {
    const { key } = await api.data<{ key: string }>('POST', `/api/webhooks/${webhookId}/pull-keys`, {
      name: 'bench',
    });
    for (let count = 0; count < (plan.consumers ?? 0); count++) {
      void pullEvents(new AdminClient({ url: service.url, key }), {
        webhookId,
        concurrency: HANDLERS,
        handler: ({ body }) => ledger.noteReceived(sequenceIn(Buffer.from(body)), index % plan.fanout),
      });
    }
  }
}
