import { z } from 'zod';
import { MAX_ENDPOINT_LIMIT, apiVersion, durationText, name, tag } from '#core';
import type { Tenant } from '#store';
import { eventKey } from '../events/subject-terms.js';
import { etag, etagOf } from '../http/etags.js';
import { dryRun, metadata, text, timestamp, wholeNumber } from '../http/fields.js';
import { pageQuery } from '../http/paging.js';
import { takingBack } from '../http/round-trip.js';

const MAX_RATE = 1_000_000;

export const tenantView = z
  .object({
    id: z.string(),
    name: z.string().nullable(),
    metadata: z.record(z.string(), z.string()),
    endpoint_limit: z.int().nullable(),
    api_version: z.string().nullable(),
    retention: z.string().nullable(),
    publish_rate_limit: z.int().nullable(),
    delivery_rate_limit: z.int().nullable(),
    svix: z.object({ id: z.string(), uid: z.string().nullable() }).nullable(),
    created_at: timestamp,
    etag,
  })
  .meta({ id: 'Tenant' });
export type TenantView = z.infer<typeof tenantView>;

export const tenantOverview = z
  .object({
    tenant: z
      .object(tenantView.shape)
      .nullable()
      .describe('Null until it is created. Events do not create it.'),
    known: z.boolean().describe('It was created, has events or rejected records, or is the default tenant.'),
    webhooks: z.int().describe('How many it has.'),
    endpoint_limit: z.int().describe("How many it may have, by its own limit or the installation's."),
  })
  .meta({ id: 'TenantOverview' });
export type TenantOverview = z.infer<typeof tenantOverview>;

export const tenantName = text(200);

const changeable = z.strictObject({
  name: tenantName.nullish(),
  metadata: metadata.optional(),
  endpoint_limit: wholeNumber(0, MAX_ENDPOINT_LIMIT)
    .nullish()
    .describe('How many webhooks it may have. HOOKLINE_ENDPOINT_LIMIT if null.'),
  api_version: apiVersion
    .nullish()
    .describe('The version that its new webhooks take, and that it sees the catalogue in.'),
  retention: z
    .string('must be a duration with a unit, such as 7d')
    .trim()
    .pipe(durationText)
    .nullish()
    .describe(
      'Its finished events are erased at this age, such as `7d`. At most HOOKLINE_RETENTION, which applies if null.',
    ),
  publish_rate_limit: wholeNumber(1, MAX_RATE)
    .nullish()
    .describe('The events a second that may be published for it over HTTP. No limit if null.'),
  delivery_rate_limit: wholeNumber(1, MAX_RATE)
    .nullish()
    .describe('The deliveries a second that are sent, across all its webhooks. No limit if null.'),
  svix: z
    .strictObject({ id: name, uid: name.nullable().default(null) })
    .nullish()
    .describe("Its id and uid as an application in Svix's API. If null, its own id is both."),
});

export const tenantChanges = takingBack(changeable, tenantView);
export type TenantChanges = z.infer<typeof tenantChanges>;

export const newTenant = takingBack(
  changeable.extend({ id: name.describe('What events give as `tenant`.') }),
  tenantView,
);
export type NewTenant = z.infer<typeof newTenant>;

export const tenantQuery = pageQuery.extend({
  search: text(255).trim().optional().describe('Part of an id or a name.'),
});
export type TenantQuery = z.infer<typeof tenantQuery>;

export const keyErasure = z.strictObject({
  key: eventKey.describe("The events' `key`."),
  dry_run: dryRun,
});
export type KeyErasure = z.infer<typeof keyErasure>;

export const tagErasure = z.strictObject({
  tag: tag.describe("One of the events' `tags`."),
  dry_run: dryRun,
});
export type TagErasure = z.infer<typeof tagErasure>;

export function presentTenant(tenant: Tenant): TenantView {
  const settings = {
    id: tenant.id,
    name: tenant.name,
    metadata: tenant.metadata,
    endpoint_limit: tenant.endpointLimit,
    api_version: tenant.apiVersion,
    retention: tenant.retention,
    publish_rate_limit: tenant.publishRateLimit,
    delivery_rate_limit: tenant.deliveryRateLimit,
    svix: tenant.svixId === null ? null : { id: tenant.svixId, uid: tenant.svixUid },
  };
  return { ...settings, created_at: tenant.createdAt.toISOString(), etag: etagOf(Object.values(settings)) };
}
