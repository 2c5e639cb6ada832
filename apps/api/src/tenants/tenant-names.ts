// In Svix's API a tenant goes by its `svix` names, or else by its id. No name belongs to two tenants.
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Any, EntityManager, IsNull, Not } from 'typeorm';
import { SECOND } from '#core';
import { Tenant } from '#store';
import { BatchedLookups } from '../access/batched-lookups.js';
import { Problem } from '../http/problem.js';

export function svixNamesOf({ id, svixId, svixUid }: Tenant): { id: string; uid: string | null } {
  return svixId === null ? { id, uid: id } : { id: svixId, uid: svixUid };
}

/** `names` are by the field that gives each. */
export async function checkNamesAreFree(
  db: EntityManager,
  tenant: string,
  names: Record<string, string | null | undefined>,
): Promise<void> {
  const isOther = { id: Not(tenant) };
  for (const [field, name] of Object.entries(names)) {
    if (!name) continue;
    const holders = [
      { ...isOther, svixId: name },
      { ...isOther, svixUid: name },
    ];
    if (await db.existsBy(Tenant, name === tenant ? holders : [...holders, { id: name }])) {
      throw Problem.inField(field, "is taken, as another tenant's id or its name in Svix's API", 409);
    }
  }
}

/** Finds tenants by their names in Svix's API. */
@Injectable()
export class TenantNames {
  private readonly lookups = new BatchedLookups((names) => this.findAll(names));
  private readonly recent = new LRUCache<string, Tenant>({ max: 10_000, ttl: SECOND });

  constructor(private readonly db: EntityManager) {}

  find(name: string): Promise<Tenant | null> {
    return this.lookups.find(name);
  }

  /** For publishing. The tenant is as it was up to a second ago, but the name is never one that another has taken over. */
  async findRecent(name: string): Promise<Tenant | null> {
    const known = this.recent.get(name);
    if (known) return known;
    const tenant = await this.find(name);
    if (tenant && (name === tenant.id || name === tenant.svixId)) this.recent.set(name, tenant);
    return tenant;
  }

  /** Call after a tenant has been changed or erased. */
  forget(): void {
    this.recent.clear();
  }

  private async findAll(names: string[]): Promise<Map<string, Tenant>> {
    const isNamed = Any(names);
    const tenants = await this.db.findBy(Tenant, [
      { id: isNamed, svixId: IsNull() },
      { svixId: isNamed },
      { svixUid: isNamed },
    ]);
    return new Map(
      tenants.flatMap((tenant) => {
        const { id, uid } = svixNamesOf(tenant);
        return [id, uid ?? id].map((name) => [name, tenant] as const);
      }),
    );
  }
}
