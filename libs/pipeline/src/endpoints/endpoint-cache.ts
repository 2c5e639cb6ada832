import { Injectable } from '@nestjs/common';
import { Any, EntityManager } from 'typeorm';
import type { EventContent, InVersion, Pin, WebhookEvent } from '#core';
import {
  CATALOGUE,
  Endpoint,
  EventType,
  TENANT_LIMITS,
  endpointChangesFrom,
  latestEndpointRevision,
  latestVersionsRevision,
  publicFromRevisions,
  readTenantLimits,
  type TenantLimits,
} from '#store';
import type { EventSchema } from './event-schema.js';
import { TypeSchemas } from './type-schemas.js';

/** Every endpoint that is not deleted, every event schema and tenants' limits, as of one revision. A change replaces the endpoint's object. */
@Injectable()
export class EndpointCache {
  /** Negative until the first refresh. */
  revision = -1;
  /** The cache holds every change that was committed before this time. */
  refreshedAt = 0;
  /** The latest revision of the catalogue's transforms. */
  versionsRevision = 0;
  /** Only of the tenants that have any. */
  tenantLimits: ReadonlyMap<string, TenantLimits> = new Map();
  private readonly bySeq = new Map<number, Endpoint>();
  private readonly byTenant = new Map<string, Set<Endpoint>>();
  private schemas = new Map<string, TypeSchemas>();
  private publicFrom = new Map<string, number>();
  private latestRefresh = Promise.resolve();
  private queuedRefresh: Promise<void> | undefined;

  constructor(private readonly db: EntityManager) {}

  get(seq: number): Endpoint | undefined {
    return this.bySeq.get(seq);
  }

  all(): Iterable<Endpoint> {
    return this.bySeq.values();
  }

  ofTenant(tenant: string): Iterable<Endpoint> {
    return this.byTenant.get(tenant) ?? [];
  }

  /** A refusal would show a tenant that an internal type exists, and what it holds. */
  schemaOf({
    type,
    body,
    isFromTenant,
  }: Pick<WebhookEvent, 'type' | 'body' | 'isFromTenant'>): EventSchema | undefined {
    return isFromTenant && this.isInternal(type) ? undefined : this.schemas.get(type)?.of(body);
  }

  /** The catalogue may have been read later than `revision`, so a type that has turned public since is still internal. */
  isInternal(type: string): boolean {
    return this.revision < (this.publicFrom.get(type) ?? -Infinity);
  }

  /** Gives the event as it is for each version that needs no transform of its type, and undefined for the others. */
  withoutTransforms(content: EventContent): InVersion {
    return (version) => (this.schemas.get(content.type)?.hasVersionFrom(version) ? undefined : content);
  }

  /** What a delivery that is made now keeps of an endpoint's version. */
  pinOf({ apiVersion }: { apiVersion: string | null }): Pin | null {
    return apiVersion === null ? null : { version: apiVersion, revision: this.versionsRevision };
  }

  /** Takes in every change that was committed before this call. Calls that overlap share one query. */
  refresh(): Promise<void> {
    const start = (): Promise<void> => {
      this.queuedRefresh = undefined;
      const startedAt = Date.now();
      return (this.latestRefresh = this.loadChanges().then(() => {
        this.refreshedAt = startedAt;
      }));
    };
    return (this.queuedRefresh ??= this.latestRefresh.then(start, start));
  }

  /** Refreshes if any of these endpoints is unknown. One that is still unknown afterwards has been deleted. */
  async learnOf(seqs: number[]): Promise<void> {
    if (!seqs.every((seq) => this.bySeq.has(seq))) await this.refresh();
  }

  private async loadChanges(): Promise<void> {
    const [known, ...changes] = this.revision < 0 ? [] : await endpointChangesFrom(this.db, this.revision);
    // A database restored from a backup does not know our revision, and may lack endpoints that we hold.
    if (known?.revision !== this.revision) return this.loadAll();
    const latest = changes.at(-1);
    if (!latest) return;
    const seqs = [...new Set(changes.map(({ endpointSeq }) => endpointSeq))];
    if (seqs.includes(CATALOGUE.seq)) await this.loadSchemas();
    if (seqs.includes(TENANT_LIMITS.seq)) this.tenantLimits = await readTenantLimits(this.db);
    this.replace(seqs, await this.db.findBy(Endpoint, { seq: Any(seqs) }), latest.revision);
  }

  private async loadAll(): Promise<void> {
    const revision = await latestEndpointRevision(this.db);
    await this.loadSchemas();
    this.tenantLimits = await readTenantLimits(this.db);
    this.replace([...this.bySeq.keys()], await this.db.find(Endpoint), revision);
  }

  private async loadSchemas(): Promise<void> {
    const versionsRevision = await latestVersionsRevision(this.db);
    const types = await this.db.find(EventType, { select: { name: true, schema: true, versions: true } });
    this.publicFrom = await publicFromRevisions(this.db);
    this.schemas = new Map(
      types.map((type) => [type.name, new TypeSchemas(type, this.schemas.get(type.name))]),
    );
    this.versionsRevision = versionsRevision;
  }

  private replace(outdated: number[], current: Endpoint[], revision: number): void {
    for (const seq of outdated) {
      const endpoint = this.bySeq.get(seq);
      if (!endpoint) continue;
      const ofTenant = this.byTenant.get(endpoint.tenant);
      ofTenant?.delete(endpoint);
      if (ofTenant?.size === 0) this.byTenant.delete(endpoint.tenant);
      this.bySeq.delete(seq);
    }
    for (const endpoint of current) {
      this.bySeq.set(endpoint.seq, endpoint);
      this.byTenant.set(endpoint.tenant, (this.byTenant.get(endpoint.tenant) ?? new Set()).add(endpoint));
    }
    this.revision = revision;
  }
}
