import type { BodyOf } from '#sdk';
import type { Context } from '../client/connection.js';
import { UsageError } from '../client/exit-code.js';
import { notingNewTenant } from '../client/new-tenant.js';
import { onlyGiven, readObject } from '../input/read-object.js';
import { confirm, type ConfirmOptions } from '../terminal/confirm.js';
import { printResult } from '../terminal/output.js';
import { paragraphs } from '../terminal/words.js';
import { describeWebhook } from './describe.js';
import { scriptOf, type TransformOption } from './transform.js';

type Changes = BodyOf<'patch', '/api/webhooks/{id}'>;

interface FieldOptions extends Pick<
  Changes,
  'events' | 'channels' | 'description' | 'filter' | 'format' | 'metadata' | 'timeout' | 'ordered'
> {
  newUrl?: string;
  externalId?: string;
  contactEmail?: string;
  deliverFrom?: string;
  apiVersion?: string;
  transform?: TransformOption;
  header?: Record<string, string>;
  rateLimit?: number;
  maxConcurrency?: number;
  retryClientErrors?: boolean;
  tenant?: string;
  secret?: string;
  signature?: Changes['signature'];
  destination?: string;
  auth?: string;
  batch?: boolean;
  batchEvents?: number;
  batchWait?: number;
  retrySchedule?: string[];
  fields?: string;
}

export async function createWebhook(
  context: Context,
  url: string | undefined,
  options: FieldOptions,
): Promise<void> {
  const body = { events: ['*'], ...(await fieldsOf({ ...options, newUrl: url })) };
  if (!body.url && !body.destination) throw new UsageError('Give a URL, or --destination.');
  const { data } = await notingNewTenant(context, body.tenant, () =>
    context.api.post('/api/webhooks', { body }),
  );
  printResult(
    context,
    data,
    paragraphs(
      describeWebhook(data),
      !data.public_key && `Its secret, which is shown only now:\n${data.secret}`,
    ),
  );
}

export async function updateWebhook(context: Context, id: string, options: FieldOptions): Promise<void> {
  const body = await fieldsOf(options);
  if (Object.keys(body).length === 0) {
    throw new UsageError('Give something to change. --help lists the options.');
  }
  const changesPartOfBatch = (options.batchEvents === undefined) !== (options.batchWait === undefined);
  const before = changesPartOfBatch
    ? (await context.api.get('/api/webhooks/{id}', { path: { id } })).data
    : undefined;
  if (before) body.batch = { ...before.batch, ...body.batch };
  const { data } = await context.api.patch('/api/webhooks/{id}', {
    path: { id },
    body,
    ifMatch: before?.etag,
  });
  printResult(context, data, describeWebhook(data));
}

export async function deleteWebhook(context: Context, id: string, options: ConfirmOptions): Promise<void> {
  const { data } = await context.api.get('/api/webhooks/{id}', { path: { id } });
  await confirm(options, `Delete ${data.tenant}'s webhook for ${data.url}, and cancel its open deliveries?`);
  await context.api.delete('/api/webhooks/{id}', { path: { id }, ifMatch: data.etag });
  printResult(context, { id, deleted: true }, `Deleted ${id}.`);
}

/** A flag wins over the same field in `--fields`. */
async function fieldsOf(options: FieldOptions): Promise<Changes> {
  const flags: Partial<BodyOf<'post', '/api/webhooks'>> = {
    url: options.newUrl,
    tenant: options.tenant,
    secret: options.secret,
    signature: options.signature,
    destination: await readObject('--destination', options.destination),
    auth: await readObject('--auth', options.auth),
    batch: batchOf(options),
    retry_schedule: options.retrySchedule,
    events: options.events,
    channels: options.channels,
    description: options.description,
    external_id: options.externalId,
    contact_email: options.contactEmail,
    filter: options.filter,
    deliver_from: options.deliverFrom,
    api_version: options.apiVersion,
    format: options.format,
    transform: await scriptOf(options.transform),
    headers: options.header,
    metadata: options.metadata,
    rate_limit: options.rateLimit,
    max_concurrency: options.maxConcurrency,
    timeout: options.timeout,
    ordered: options.ordered,
    retry_client_errors: options.retryClientErrors,
  };
  return { ...(await readObject<Changes>('--fields', options.fields)), ...onlyGiven(flags) };
}

function batchOf({ batch, batchEvents, batchWait }: FieldOptions): Changes['batch'] {
  if (batch === false) return null;
  return (batchEvents ?? batchWait) === undefined
    ? undefined
    : onlyGiven({ max_events: batchEvents, max_wait: batchWait });
}
