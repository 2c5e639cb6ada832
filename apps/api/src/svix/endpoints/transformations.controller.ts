import { Body, Get, Param, Patch } from '@nestjs/common';
import { Who, type Caller } from '../../access/caller.js';
import { byField, hidden } from '../../access/withholding.js';
import { Route, SvixController } from '../../http/routes.js';
import { endpointPath, type EndpointPath } from './endpoint.schemas.js';
import {
  transformationPatch,
  type Transformation,
  type TransformationPatch,
} from './transformation.schemas.js';
import { Transformations } from './transformations.js';

@SvixController('app/:tenant/endpoint/:id/transformation')
export class TransformationsController {
  constructor(private readonly transformations: Transformations) {}

  @Get()
  @Route("Get an endpoint's transformation", {
    access: 'read',
    forSupport: byField<Transformation>({ code: hidden, enabled: 'shown' }),
  })
  get(@Who() caller: Caller, @Param({ schema: endpointPath }) path: EndpointPath): Promise<Transformation> {
    return this.transformations.get(caller, path);
  }

  @Patch()
  @Route("Set or remove an endpoint's transformation", {
    access: 'manage',
    audit: 'webhook.update',
    status: 204,
  })
  patch(
    @Who() caller: Caller,
    @Param({ schema: endpointPath }) path: EndpointPath,
    @Body({ schema: transformationPatch }) fields: TransformationPatch,
  ): Promise<void> {
    return this.transformations.patch(caller, path, fields);
  }
}
