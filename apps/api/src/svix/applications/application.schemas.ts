import { z } from 'zod';
import type { Tenant } from '#store';
import { metadata } from '../../http/fields.js';
import { svixNamesOf } from '../../tenants/tenant-names.js';
import { tenantName } from '../../tenants/tenant.schemas.js';
import { ONE_THROTTLE, presentThrottle, queryFlag, svixName, throttleFields } from '../fields.js';
import { order, seqPageFields } from '../paging.js';

const fields = z.strictObject({
  name: tenantName.min(1, 'must not be empty'),
  uid: svixName.nullish(),
  metadata: metadata.optional(),
  ...throttleFields,
});

export const applicationIn = fields.check(ONE_THROTTLE);
export type ApplicationIn = z.infer<typeof applicationIn>;

export const applicationPatch = fields.partial().check(ONE_THROTTLE);
export type ApplicationPatch = z.infer<typeof applicationPatch>;

export const creationQuery = z.strictObject({ get_if_exists: queryFlag.default(false) });
export type CreationQuery = z.infer<typeof creationQuery>;

const NO_FILTER = 'cannot be true, since applications are not filtered by their endpoints';
const endpointFilter = queryFlag.refine((isSet) => !isSet, NO_FILTER).optional();

export const applicationQuery = z.strictObject({
  ...seqPageFields,
  order: order.default('ascending'),
  exclude_apps_with_no_endpoints: endpointFilter,
  exclude_apps_with_disabled_endpoints: endpointFilter,
  exclude_apps_with_svix_play_endpoints: endpointFilter,
});
export type ApplicationQuery = z.infer<typeof applicationQuery>;

export interface Application {
  id: string;
  uid: string | null;
  name: string;
  throttleRate: number | null;
  rateLimit: number | null;
  metadata: Record<string, string>;
  createdAt: Date;
  updatedAt: Date;
}

export function presentApplication(tenant: Tenant): Application {
  return {
    ...svixNamesOf(tenant),
    name: tenant.name ?? tenant.id,
    ...presentThrottle(tenant.deliveryRateLimit),
    metadata: tenant.metadata,
    createdAt: tenant.createdAt,
    updatedAt: tenant.changedAt ?? tenant.createdAt,
  };
}
