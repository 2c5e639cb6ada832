import { z } from 'zod';
import { MAX_ENDPOINT_LIMIT, apiVersion, name, tag } from '#core';
import type { Tenant } from '#store';
import { eventKey } from '../events/subject-terms.js';
import { etag, etagOf } from '../http/etags.js';
import { dryRun, metadata, text, timestamp, wholeNumber } from '../http/fields.js';
import { pageQuery } from '../http/paging.js';
import { takingBack } from '../http/round-trip.js';

export const tenantView = z
  .object({
    id: z.string(),
    name: z.string().nullable(),
    metadata: z.record(z.string(), z.string()),
    endpoint_limit: z.int().nullable(),
    api_version: z.string().nullable(),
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

const changeable = z.strictObject({
  name: text(200).nullish(),
  metadata: metadata.optional(),
  endpoint_limit: wholeNumber(0, MAX_ENDPOINT_LIMIT)
    .nullish()
    .describe('How many webhooks it may have. HOOKLINE_ENDPOINT_LIMIT if null.'),
  api_version: apiVersion
    .nullish()
    .describe('The version that its new webhooks take, and that it sees the catalogue in.'),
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

export function presentTenant({
  id,
  name,
  metadata,
  endpointLimit,
  apiVersion,
  createdAt,
}: Tenant): TenantView {
  return {
    id,
    name,
    metadata,
    endpoint_limit: endpointLimit,
    api_version: apiVersion,
    created_at: createdAt.toISOString(),
    etag: etagOf([id, name, metadata, endpointLimit, apiVersion]),
  };
}
