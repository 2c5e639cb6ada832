import type { Page } from './contract.js';
import { eventually } from './eventually.js';
import type { Hookline, Subscriber } from './hookline.js';
import { issueKey } from './keys.js';
import type { Answer } from './receiver.js';
import type { Route } from './routes.js';
import type { WebhookFields } from './tenant.js';

/** A tenant with one of everything that a route can name. Its one delivery is dead. */
export interface Belongings extends Subscriber {
  eventId: string;
  jobId: string;
  keyId: string;
}

export async function tenantWithBelongings(
  hookline: Hookline,
  { answer = 400, fields, data = {} }: { answer?: Answer; fields?: WebhookFields; data?: object } = {},
): Promise<Belongings> {
  const subscriber = await hookline.subscriber(answer, fields);
  const { tenant, endpoint } = subscriber;
  const eventId = await tenant.post({ id: `evt_of_${tenant.name}`, data });
  await endpoint.reaches(eventId, 'dead');
  // It takes nothing, but can be undone.
  const order = { tenant: tenant.name, reason: 'disabled' };
  const job = await hookline.api.call<{ data: { id: string } }>(
    202,
    'POST',
    '/api/dead-letters/discard',
    order,
  );
  const key = await issueKey(hookline, 'read', { tenant: tenant.name });
  return { ...subscriber, eventId, jobId: job.data.id, keyId: key.id };
}

/** Waits until a tenant has this many rejected records, and gives their ids, newest first. */
export function rejectedIds(hookline: Hookline, tenant: string, count: number): Promise<string[]> {
  return eventually(async () => {
    const { data } = await hookline.api.call<Page<{ id: string }>>(
      200,
      'GET',
      `/api/rejected-records?tenant=${tenant}`,
    );
    if (data.length !== count) throw new Error(`${tenant} has ${data.length} rejected records, not ${count}`);
    return data.map(({ id }) => id);
  });
}

/** A route's path with the ids of these things in it, and `other` for an id of any other kind. */
export function pathTo(
  { path }: Route,
  { tenant, endpoint, eventId, jobId, keyId }: Belongings,
  other = 'unknown',
): string {
  const ids: Record<string, string> = {
    tenants: tenant.name,
    webhooks: endpoint.id,
    events: eventId,
    deliveries: eventId,
    jobs: jobId,
    keys: keyId,
  };
  return path.replaceAll(/([\w-]+)\/{\w+}/g, (_, kind: string) => `${kind}/${ids[kind] ?? other}`);
}
