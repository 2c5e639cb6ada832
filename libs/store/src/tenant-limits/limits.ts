import { IsNull, Not, type EntityManager } from 'typeorm';
import { Endpoint } from '../entities/endpoint.js';
import { Tenant } from '../entities/tenant.js';
import { refillBucket } from './token-buckets.js';

export type TenantLimits = Pick<Tenant, 'retention' | 'publishRateLimit' | 'deliveryRateLimit'>;

/** Stands for the endpoint in a change to any tenant's limits. */
export const TENANT_LIMITS = { seq: -1 };

/** Leaves out the tenants that have none. */
export async function readTenantLimits(db: EntityManager): Promise<Map<string, TenantLimits>> {
  const isSet = Not(IsNull());
  const tenants = await db.find(Tenant, {
    select: { id: true, retention: true, publishRateLimit: true, deliveryRateLimit: true },
    where: [{ retention: isSet }, { publishRateLimit: isSet }, { deliveryRateLimit: isSet }],
  });
  return new Map(tenants.map((tenant) => [tenant.id, tenant]));
}

/** Call it in `changeEndpoints`, and return what it gives. What was owed under an earlier rate is forgotten. */
export async function noteLimitsChange(
  transaction: EntityManager,
  before: TenantLimits | null,
  after: Tenant,
): Promise<{ seq: number }[]> {
  const hasChanged = (limit: keyof TenantLimits): boolean => after[limit] !== (before?.[limit] ?? null);
  if (hasChanged('publishRateLimit')) await refillBucket(transaction, after.id, 'publish');
  if (!hasChanged('deliveryRateLimit')) {
    return hasChanged('publishRateLimit') || hasChanged('retention') ? [TENANT_LIMITS] : [];
  }
  await refillBucket(transaction, after.id, 'delivery');
  // Its endpoints count as changed, so a backlog that the old rate held is overdue only from now on.
  const endpoints = await transaction.find(Endpoint, { select: { seq: true }, where: { tenant: after.id } });
  return [TENANT_LIMITS, ...endpoints];
}
