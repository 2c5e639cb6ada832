import { Injectable } from '@nestjs/common';
import type { Caller } from '../../access/caller.js';
import { Problem } from '../../http/problem.js';
import { WebhooksService } from '../../webhooks/webhooks.service.js';
import type { EndpointPath } from './endpoint.schemas.js';
import { EndpointsService } from './endpoints.service.js';
import type { Transformation, TransformationPatch } from './transformation.schemas.js';

/** A webhook's script, as Svix's transformation. A stored script always runs, so `enabled` says whether there is one. */
@Injectable()
export class Transformations {
  constructor(
    private readonly endpoints: EndpointsService,
    private readonly webhooks: WebhooksService,
  ) {}

  async get(caller: Caller, path: EndpointPath): Promise<Transformation> {
    const { transform } = await this.endpoints.find(caller, path);
    return { code: transform, enabled: transform !== null };
  }

  async patch(caller: Caller, path: EndpointPath, fields: TransformationPatch): Promise<void> {
    const { id, transform } = await this.endpoints.find(caller, path);
    const { code = transform, enabled = transform !== null } = fields;
    if (code !== null && !enabled) {
      const message = 'must be true, since a stored script always runs; to stop one, set code to null';
      throw Problem.inField('enabled', message);
    }
    if (fields.code === undefined && code === null && enabled) {
      throw Problem.inField('code', 'is required to enable a transformation');
    }
    await this.webhooks.update(caller, id, { transform: fields.code });
  }
}
