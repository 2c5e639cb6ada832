import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { FORMAT_PRESETS } from '#core';
import { Endpoint } from '#store';
import type { Caller } from '../../access/caller.js';
import { findByAnyName } from '../../webhooks/webhook-names.js';
import type { WebhookChanges } from '../../webhooks/webhook.schemas.js';
import { WebhooksService } from '../../webhooks/webhooks.service.js';
import { ApplicationsService } from '../applications/applications.service.js';
import { throttleToStore } from '../fields.js';
import { findSvixPage, type SvixPage } from '../paging.js';
import { upsert, type Upserted } from '../upsert.js';
import {
  changesOf,
  presentEndpoint,
  settingsOf,
  type EndpointIn,
  type EndpointPatch,
  type EndpointPath,
  type EndpointQuery,
  type EndpointUpdate,
  type SvixEndpoint,
} from './endpoint.schemas.js';
import { findSvixEndpoint } from './find-endpoint.js';

/** Webhooks, as Svix's endpoints. */
@Injectable()
export class EndpointsService {
  constructor(
    private readonly db: EntityManager,
    private readonly applications: ApplicationsService,
    private readonly webhooks: WebhooksService,
  ) {}

  async find(caller: Caller, { tenant, id }: EndpointPath): Promise<Endpoint> {
    return findSvixEndpoint(this.db, caller, (await this.applications.find(caller, tenant)).id, id);
  }

  async list(caller: Caller, application: string, query: EndpointQuery): Promise<SvixPage<SvixEndpoint>> {
    const { id: tenant } = await this.applications.find(caller, application);
    return findSvixPage(this.db, Endpoint, { ...query, where: { tenant }, sortBy: 'seq' }, presentEndpoint);
  }

  async get(caller: Caller, path: EndpointPath): Promise<SvixEndpoint> {
    return presentEndpoint(await this.find(caller, path));
  }

  async create(
    caller: Caller,
    application: string,
    { secret, headers, ...fields }: EndpointIn,
  ): Promise<SvixEndpoint> {
    const { id: tenant } = await this.applications.find(caller, application);
    const webhook = { ...settingsOf(fields), tenant, secret, headers, format: FORMAT_PRESETS.svix };
    return presentEndpoint(await this.webhooks.add(caller, webhook, { idPrefix: 'ep' }));
  }

  /** As in Svix, a new endpoint takes its uid from the body, whatever the path says. */
  async put(caller: Caller, path: EndpointPath, fields: EndpointUpdate): Promise<Upserted<SvixEndpoint>> {
    const { id: tenant } = await this.applications.find(caller, path.tenant);
    return upsert({
      find: () => findByAnyName(this.db, tenant, path.id),
      create: () => this.create(caller, path.tenant, fields),
      replace: (endpoint) => this.change(caller, endpoint, settingsOf(fields)),
    });
  }

  async patch(
    caller: Caller,
    path: EndpointPath,
    { secret, ...fields }: EndpointPatch,
  ): Promise<SvixEndpoint> {
    return this.change(caller, await this.find(caller, path), { ...changesOf(fields), secret });
  }

  async delete(caller: Caller, path: EndpointPath): Promise<void> {
    await this.webhooks.delete(caller, (await this.find(caller, path)).id);
  }

  private async change(caller: Caller, { id }: Endpoint, changes: WebhookChanges): Promise<SvixEndpoint> {
    const changed = await this.webhooks.edit(caller, id, ({ rateLimit }) => ({
      ...changes,
      rate_limit: throttleToStore(changes.rate_limit, rateLimit),
    }));
    return presentEndpoint(changed);
  }
}
