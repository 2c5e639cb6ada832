import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { EntityManager } from 'typeorm';
import { Cluster } from '#bus';
import { MINUTE, Settings, type DestinationFields } from '#core';
import { Log, reasonOf } from '#runtime';
import { Sender } from '#sender';
import type { ClientContext, Connect, ServiceClient } from './service-client.js';

export type ServiceFields = Exclude<DestinationFields, { type: 'pull' }>;

/** A client's library is loaded when its first destination is used. */
const FOLDERS: {
  [Fields in ServiceFields as Fields['type']]: () => Promise<{ connect: Connect<Fields> }>;
} = {
  sqs: () => import('../sqs/index.js'),
  eventbridge: () => import('../eventbridge/index.js'),
  s3: () => import('../s3/index.js'),
  kafka: () => import('../kafka/index.js'),
  rabbitmq: () => import('../rabbitmq/index.js'),
};

const IDLE_MS = MINUTE;
const MOST_IDLE_PER_TENANT = 64;

type ClientOwner = Pick<ClientContext, 'tenant' | 'webhookId' | 'timeoutMs'>;

interface Kept {
  client: Promise<ServiceClient>;
  calls: number;
}

/** Keeps each endpoint's client between requests. Busy ones are bounded by slots, and idle ones here. */
@Injectable()
export class ServiceClients implements OnApplicationShutdown {
  private readonly busy = new Map<string, Kept>();
  private readonly idleByTenant = new Map<string, LRUCache<string, Kept>>();
  private readonly closing = new Set<Promise<void>>();

  constructor(
    private readonly sender: Sender,
    private readonly cluster: Cluster,
    private readonly settings: Settings,
    private readonly db: EntityManager,
    private readonly log: Log,
  ) {}

  async use<Result>(
    owner: ClientOwner,
    fields: ServiceFields,
    work: (client: ServiceClient) => Promise<Result>,
  ): Promise<Result> {
    const key = JSON.stringify([owner, fields]);
    const idle = this.idleByTenant.get(owner.tenant);
    const kept = this.busy.get(key) ?? idle?.get(key) ?? { client: this.connect(owner, fields), calls: 0 };
    kept.calls++;
    idle?.delete(key);
    this.busy.set(key, kept);
    try {
      return await work(await kept.client);
    } finally {
      if (--kept.calls === 0) {
        this.busy.delete(key);
        // Not `idle`, which is dropped once it is empty.
        this.idleOf(owner.tenant).set(key, kept);
      }
    }
  }

  async onApplicationShutdown(): Promise<void> {
    for (const idle of this.idleByTenant.values()) idle.clear();
    await Promise.all(this.closing);
  }

  private async connect(owner: ClientOwner, fields: ServiceFields): Promise<ServiceClient> {
    const { connect } = (await FOLDERS[fields.type]()) as { connect: Connect<ServiceFields> };
    const { sender, cluster, settings, db } = this;
    return connect(fields, { ...owner, sender, cluster, settings, db });
  }

  private idleOf(tenant: string): LRUCache<string, Kept> {
    let idle = this.idleByTenant.get(tenant);
    if (!idle) {
      const dispose = (kept: Kept): void => this.closeIfIdle(kept);
      const disposeAfter = (): void => {
        if (this.idleByTenant.get(tenant)?.size === 0) this.idleByTenant.delete(tenant);
      };
      idle = new LRUCache({
        max: MOST_IDLE_PER_TENANT,
        ttl: IDLE_MS,
        ttlAutopurge: true,
        dispose,
        disposeAfter,
      });
      this.idleByTenant.set(tenant, idle);
    }
    return idle;
  }

  private closeIfIdle({ client, calls }: Kept): void {
    if (calls > 0) return;
    const closed = client
      .then((open) => open.close())
      .catch((error: unknown) => this.log.debug({ reason: reasonOf(error) }, 'could not close a client'))
      .finally(() => this.closing.delete(closed));
    this.closing.add(closed);
  }
}
