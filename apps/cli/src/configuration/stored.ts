import type { Tree } from '#core';
import type { AdminClient, Schemas } from '#sdk';
import { eventTypeEntry, tenantEntry, webhookEntry } from './entries.js';

export interface Stored<View = { etag: string }> {
  /** A type's name, or the id of a tenant or a webhook. */
  id: string;
  view: View;
  entry: Tree;
}
export type StoredWebhook = Stored<Schemas['Webhook']>;

export interface Installation {
  event_type: Stored<Schemas['EventType']>[];
  tenant: Stored<Schemas['Tenant']>[];
  /** Oldest first. */
  webhook: StoredWebhook[];
}

const LARGEST_PAGES = { query: { limit: 250 } };

export async function readInstallation(api: AdminClient): Promise<Installation> {
  const installation: Installation = { event_type: [], tenant: [], webhook: [] };
  // First, since it is refused to a tenant's key, which would see only a part of the rest.
  for await (const view of api.list('/api/tenants', LARGEST_PAGES)) {
    installation.tenant.push({ id: view.id, view, entry: tenantEntry(view) });
  }
  for await (const view of api.list('/api/event-types', LARGEST_PAGES)) {
    installation.event_type.push({ id: view.name, view, entry: eventTypeEntry(view) });
  }
  for await (const view of api.list('/api/webhooks', LARGEST_PAGES)) {
    installation.webhook.push({ id: view.id, view, entry: webhookEntry(view) });
  }
  installation.webhook.reverse();
  return installation;
}
