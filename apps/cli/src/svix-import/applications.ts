import { isDeepStrictEqual } from 'node:util';
import type { Tree } from '#core';
import type { Schemas } from '#sdk';
import { isRefusedInput } from '../client/failures.js';
import { checkEntries } from '../configuration/check-entries.js';
import { without } from '../configuration/entries.js';
import type { ImportRun } from './import-run.js';
import type { Application } from './svix-source.js';

type Tenant = Pick<
  Schemas['Tenant'],
  'id' | 'name' | 'metadata' | 'svix' | 'endpoint_limit' | 'delivery_rate_limit'
>;
type Fault = Schemas['CheckedEntry']['errors'][number];

/** The tenant that an application's endpoints go to. */
export interface Target {
  application: string;
  tenant: string;
  /** It had no row before this run, and so no webhooks. */
  isNew: boolean;
  endpointLimit: number;
}

/** Imports applications as tenants. It holds the tenants that existed when the run started. */
export class Tenants {
  private readonly byId = new Map<string, Tenant>();
  private readonly bySvixId = new Map<string, Tenant>();

  private constructor(
    private readonly run: ImportRun,
    private readonly usualLimit: number,
  ) {}

  static async read(run: ImportRun): Promise<Tenants> {
    // This call needs an unbound admin key, so any other is rejected before the work begins.
    const tenants = new Tenants(run, (await checkEntries(run.api, [], [])).endpoint_limit);
    for await (const tenant of run.api.list('/api/tenants', { query: { limit: 250 } })) {
      tenants.byId.set(tenant.id, tenant);
      if (tenant.svix) tenants.bySvixId.set(tenant.svix.id, tenant);
    }
    return tenants;
  }

  /** Undefined unless the tenant with this id stands for an application. */
  targetAt(id: string): Target | undefined {
    const tenant = this.byId.get(id);
    return tenant?.svix ? this.targetOf(tenant.svix.id, id, tenant) : undefined;
  }

  /** Undefined if the application has no tenant, and cannot get one. */
  async import(application: Application): Promise<Target | undefined> {
    const { report } = this.run;
    const subject = { application: application.id };
    const stored = this.bySvixId.get(application.id) ?? this.byId.get(application.uid ?? application.id);
    const id = stored?.id ?? application.uid ?? application.id;
    if (stored?.svix && stored.svix.id !== application.id) {
      report.applications.refused++;
      report.notCarried(
        subject,
        `It is left out with its endpoints, since its uid is the id of the tenant of ${stored.svix.id}. Change the uid, or erase that tenant with \`hookline tenants delete ${id}\``,
      );
      return undefined;
    }

    const differs = (value: unknown, field: string): boolean =>
      !isDeepStrictEqual(value, (stored as Tree | undefined)?.[field]);
    let changes = without(settingsOf(application), (value, field) => !differs(value, field));
    // A name that is too long, or a new uid that is taken, need not hold up the endpoints.
    const isOmittable = (field: string): boolean =>
      field !== 'id' && (field !== 'svix' || Boolean(stored?.svix));
    let faults: Fault[];
    while ((faults = await this.save(id, stored, changes)).length > 0) {
      const fields = faults.map(({ field }) => field.replace(/\.[^]*/, ''));
      const why = faults.map(({ field, message }) => `${field} ${message}`.trim()).join('; ');
      if (!fields.every((field) => field in changes && isOmittable(field))) {
        report.applications.refused++;
        report.notCarried(subject, `It is left out with its endpoints: ${why}`);
        return stored?.svix ? this.targetOf(application.id, id, stored) : undefined;
      }
      report.notCarried(subject, `A part of it is left out: ${why}`);
      changes = without(changes, (_, field) => fields.includes(field));
    }

    if (stored && !stored.svix) report.note(subject, `It joins the tenant ${id}, which was here already`);
    report.applications[!stored ? 'created' : Object.keys(changes).length > 0 ? 'updated' : 'unchanged']++;
    return this.targetOf(application.id, id, stored);
  }

  private targetOf(application: string, tenant: string, stored: Tenant | undefined): Target {
    return { application, tenant, isNew: !stored, endpointLimit: stored?.endpoint_limit ?? this.usualLimit };
  }

  /** Returns the reasons if Hookline rejects the changes. */
  private async save(id: string, stored: Tenant | undefined, changes: Tree): Promise<Fault[]> {
    const { api, dryRun } = this.run;
    if (Object.keys(changes).length === 0) return [];
    const fields = { ...changes, id };
    try {
      if (dryRun) {
        return (
          (await checkEntries(api, [{ kind: 'tenant', id: stored?.id, fields }], [])).entries[0]?.errors ?? []
        );
      }
      if (stored) await api.patch('/api/tenants/{tenant}', { path: { tenant: id }, body: changes });
      else await api.post('/api/tenants', { body: fields });
      return [];
    } catch (error) {
      if (!isRefusedInput(error)) throw error;
      if (error.status === 409 && !stored && (await this.wasCreated(id, changes))) return [];
      return error.problem.errors ?? [{ field: '', message: error.message }];
    }
  }

  /** A try whose response was lost may have created it. */
  private async wasCreated(tenant: string, { svix }: Tree): Promise<boolean> {
    const { data } = await this.run.api.get('/api/tenants/{tenant}/overview', { path: { tenant } });
    return isDeepStrictEqual(data.tenant?.svix, svix);
  }
}

function settingsOf({ id, uid, name, metadata, throttleRate, rateLimit }: Application): Tree {
  return {
    name,
    metadata: metadata ?? {},
    delivery_rate_limit: throttleRate ?? rateLimit ?? null,
    svix: { id, uid: uid ?? null },
  };
}
