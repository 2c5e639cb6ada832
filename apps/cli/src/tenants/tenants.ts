import type { BodyOf, Schemas } from '#sdk';
import type { Context } from '../client/connection.js';
import { UsageError } from '../client/exit-code.js';
import { onlyGiven, readObject } from '../input/read-object.js';
import { requireDone, watchJob } from '../jobs/bulk.js';
import { confirm, type ConfirmOptions } from '../terminal/confirm.js';
import { printList, type ListOptions } from '../terminal/listing.js';
import { printResult } from '../terminal/output.js';
import { details } from '../terminal/table.js';
import { counted, paragraphs, shortTime } from '../terminal/words.js';

type Changes = BodyOf<'patch', '/api/tenants/{tenant}'>;

interface TenantOptions {
  name?: string;
  metadata?: Record<string, string>;
  endpointLimit?: number;
  apiVersion?: string;
  retention?: string;
  publishRateLimit?: number;
  deliveryRateLimit?: number;
  fields?: string;
}

export function listTenants(context: Context, options: ListOptions & { search?: string }): Promise<void> {
  return printList(context, options, {
    of: 'tenants',
    rows: (limit) => context.api.list('/api/tenants', { query: { search: options.search, limit } }),
    columns: {
      id: ({ id }) => id,
      created: (tenant) => shortTime(tenant.created_at),
      version: (tenant) => tenant.api_version,
      name: ({ name }) => name,
    },
  });
}

export async function showTenant(context: Context, tenant: string): Promise<void> {
  const { data } = await context.api.get('/api/tenants/{tenant}', { path: { tenant } });
  printResult(context, data, describeTenant(data));
}

export async function createTenant(context: Context, id: string, options: TenantOptions): Promise<void> {
  const { data } = await context.api.post('/api/tenants', { body: { ...(await changesOf(options)), id } });
  printResult(context, data, describeTenant(data));
}

export async function updateTenant(context: Context, tenant: string, options: TenantOptions): Promise<void> {
  if (Object.keys(options).length === 0) throw new UsageError('Give something to change. See --help.');
  const body = await changesOf(options);
  const { data } = await context.api.patch('/api/tenants/{tenant}', { path: { tenant }, body });
  printResult(context, data, describeTenant(data));
}

export async function deleteTenant(
  context: Context,
  tenant: string,
  options: ConfirmOptions & { wait: boolean },
): Promise<void> {
  const path = { tenant };
  const { data: overview } = await context.api.get('/api/tenants/{tenant}/overview', { path });
  if (overview.known) {
    const what = `${counted(overview.webhooks, 'webhook')}, its keys, and all its events and deliveries`;
    await confirm(options, `Erase ${tenant}, with ${what}? This cannot be undone.`);
  }
  const { data: started } = await context.api.delete('/api/tenants/{tenant}', { path });
  if (!options.wait) {
    printResult(context, started, `Started ${started.id}, which erases the events of ${tenant}.`);
    return;
  }
  const job = await watchJob(context.api, started);
  requireDone(job);
  printResult(context, job, `Erased ${tenant}, with ${counted(job.done, 'event')}.`);
}

async function changesOf(options: TenantOptions): Promise<Changes> {
  const flags: Changes = {
    name: options.name,
    metadata: options.metadata,
    endpoint_limit: options.endpointLimit,
    api_version: options.apiVersion,
    retention: options.retention,
    publish_rate_limit: options.publishRateLimit,
    delivery_rate_limit: options.deliveryRateLimit,
  };
  return { ...(await readObject<Changes>('--fields', options.fields)), ...onlyGiven(flags) };
}

function describeTenant(tenant: Schemas['Tenant']): string {
  const aSecond = (limit: number | null): string | null => (limit === null ? null : `${limit} a second`);
  const settings = details({
    Tenant: tenant.id,
    Name: tenant.name,
    'Svix id': tenant.svix?.id,
    'Svix uid': tenant.svix?.uid,
    Version: tenant.api_version,
    'Webhook limit': tenant.endpoint_limit,
    Retention: tenant.retention,
    'Publish limit': aSecond(tenant.publish_rate_limit),
    'Delivery limit': aSecond(tenant.delivery_rate_limit),
    Created: shortTime(tenant.created_at),
  });
  return paragraphs(settings, details(tenant.metadata));
}
