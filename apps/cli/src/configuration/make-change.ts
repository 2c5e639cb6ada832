import type { AdminClient, BodyOf, Schemas } from '#sdk';
import type { Change } from './plan.js';

/**
 * Makes one change, unless its resource has changed since it was read. Gives the webhook, if it creates one. Only a
 * webhook that is created here is marked with `owner`, so a customer's never becomes one that can be pruned.
 */
export async function makeChange(
  api: AdminClient,
  change: Change,
  owner: string,
): Promise<(Schemas['Webhook'] & { secret: string }) | undefined> {
  const id = change.stored?.id ?? '';
  const ifMatch = change.stored?.view.etag;
  if (change.action === 'delete') {
    if (change.kind === 'webhook') await api.delete('/api/webhooks/{id}', { path: { id }, ifMatch });
    else await api.delete('/api/event-types/{name}', { path: { name: id }, ifMatch });
    return undefined;
  }

  const { kind, body, entry } = change;
  if (kind === 'event_type') {
    const condition = ifMatch ? { ifMatch } : { ifNoneMatch: '*' as const };
    await api.put('/api/event-types/{name}', {
      path: { name: String(entry.fields.name) },
      body,
      ...condition,
    });
  } else if (kind === 'tenant') {
    if (ifMatch) await api.patch('/api/tenants/{tenant}', { path: { tenant: id }, body, ifMatch });
    else await api.post('/api/tenants', { body: body as BodyOf<'post', '/api/tenants'> });
  } else if (ifMatch) {
    await api.patch('/api/webhooks/{id}', { path: { id }, body, ifMatch });
  } else {
    const fields = { ...(body as BodyOf<'post', '/api/webhooks'>), managed_by: owner };
    return (await api.post('/api/webhooks', { body: fields })).data;
  }
  return undefined;
}
