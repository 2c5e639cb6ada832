import type { Page } from './contract.js';
import { eventually } from './eventually.js';
import type { Hookline, Subscriber } from './hookline.js';
import { issueKey } from './keys.js';
import type { Answer } from './receiver.js';
import type { Route } from './routes.js';
import type { WebhookFields } from './tenant.js';

interface Item {
  id: string;
}

/** A tenant with one of everything that a route can name. Its one delivery is dead. */
export interface Belongings extends Subscriber {
  eventId: string;
  jobId: string;
  keyId: string;
  attemptId: string;
  /** A job that Svix's API shows. */
  taskId: string;
  /** The other names that Svix's API finds its application, endpoint and message by. */
  uids: { app: string; endpoint: string; msg: string };
}

export async function tenantWithBelongings(
  hookline: Hookline,
  { answer = 400, fields, data = {} }: { answer?: Answer; fields?: WebhookFields; data?: object } = {},
): Promise<Belongings> {
  const subscriber = await hookline.subscriber(answer, fields);
  const { tenant, endpoint } = subscriber;
  const { api } = hookline;
  const app = `/api/v1/app/${tenant.name}`;
  const uids = {
    app: `uid_of_${tenant.name}`,
    endpoint: `uid_of_${endpoint.id}`,
    msg: `evt_of_${tenant.name}`,
  };
  await api.call(200, 'PATCH', app, { uid: uids.app });
  await api.call(200, 'PATCH', endpoint.path, { external_id: uids.endpoint });
  const message = { eventId: uids.msg, eventType: 'order.completed', payload: data };
  const { id: eventId } = await api.call<Item>(202, 'POST', `${app}/msg`, message);
  await endpoint.reaches(eventId, 'dead');
  const attempts = await api.call<{ data: Item[] }>(200, 'GET', `${app}/attempt/msg/${eventId}`);
  const longAgo = { since: '2020-01-01', until: '2020-01-02' };
  const task = await api.call<Item>(202, 'POST', `${app}/endpoint/${endpoint.id}/replay-missing`, longAgo);
  // It takes nothing, but can be undone.
  const order = { tenant: tenant.name, reason: 'disabled' };
  const job = await api.call<{ data: Item }>(202, 'POST', '/api/dead-letters/discard', order);
  const key = await issueKey(hookline, 'read', { tenant: tenant.name });
  return {
    ...subscriber,
    eventId,
    jobId: job.data.id,
    keyId: key.id,
    attemptId: attempts.data[0]!.id,
    taskId: task.id,
    uids,
  };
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

/** What names these things in a path, by the word that comes before it. */
export function idsOf(things: Belongings, naming: 'id' | 'uid' = 'id'): Record<string, string> {
  const { tenant, endpoint, eventId } = things;
  const inSvix = naming === 'uid' ? things.uids : { app: tenant.name, endpoint: endpoint.id, msg: eventId };
  return {
    tenants: tenant.name,
    webhooks: endpoint.id,
    events: eventId,
    deliveries: eventId,
    jobs: things.jobId,
    keys: things.keyId,
    ...inSvix,
    'app-portal-access': inSvix.app,
    'dashboard-access': inSvix.app,
    attempt: things.attemptId,
    'background-task': things.taskId,
  };
}

/** A route's path with these ids in it, and `other` for an id of any other kind. */
export function pathWith({ path }: Route, ids: Record<string, string>, other = 'unknown'): string {
  return path.replaceAll(/([\w-]+)\/{\w+}/g, (_, kind: string) => `${kind}/${ids[kind] ?? other}`);
}

export function pathTo(route: Route, things: Belongings, other?: string): string {
  return pathWith(route, idsOf(things), other);
}
