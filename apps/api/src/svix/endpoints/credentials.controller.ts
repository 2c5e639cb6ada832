import { Body, Get, Header, Param, Patch, Post, Put } from '@nestjs/common';
import { Who, type Caller } from '../../access/caller.js';
import { Route, SvixController } from '../../http/routes.js';
import {
  headersIn,
  headersPatch,
  secretRotation,
  type EndpointHeaders,
  type HeadersIn,
  type HeadersPatch,
  type SecretRotation,
} from './credential.schemas.js';
import { EndpointCredentials } from './endpoint-credentials.js';
import { endpointPath, type EndpointPath } from './endpoint.schemas.js';

@SvixController('app/:tenant/endpoint/:id')
export class EndpointCredentialsController {
  constructor(private readonly credentials: EndpointCredentials) {}

  @Get('secret')
  @Header('Cache-Control', 'no-store')
  @Route("Get the secret, or the public key, that an endpoint's receiver verifies with", {
    access: 'administer',
    audit: 'secret.read',
    onlyReads: true,
  })
  getSecret(
    @Who() caller: Caller,
    @Param({ schema: endpointPath }) path: EndpointPath,
  ): Promise<{ key: string }> {
    return this.credentials.getSecret(caller, path);
  }

  // Svix's open server responds with no body, but its newer clients read the secret from one.
  @Post('secret/rotate')
  @Header('Cache-Control', 'no-store')
  @Route("Replace an endpoint's secret. The old one signs too for the grace period", {
    access: 'manage',
    audit: 'secret.stage',
  })
  rotateSecret(
    @Who() caller: Caller,
    @Param({ schema: endpointPath }) path: EndpointPath,
    @Body({ schema: secretRotation }) order: SecretRotation,
  ): Promise<{ key: string }> {
    return this.credentials.rotateSecret(caller, path, order);
  }

  @Get('headers')
  @Header('Cache-Control', 'no-store')
  @Route("Get an endpoint's headers. Only an operator's admin key gets values", {
    access: 'read',
    forSupport: 'shown',
    audit: 'headers.read',
    isFrequent: true,
  })
  getHeaders(
    @Who() caller: Caller,
    @Param({ schema: endpointPath }) path: EndpointPath,
  ): Promise<EndpointHeaders> {
    return this.credentials.getHeaders(caller, path);
  }

  @Put('headers')
  @Route("Replace an endpoint's headers", { access: 'manage', audit: 'webhook.update', status: 204 })
  putHeaders(
    @Who() caller: Caller,
    @Param({ schema: endpointPath }) path: EndpointPath,
    @Body({ schema: headersIn }) fields: HeadersIn,
  ): Promise<void> {
    return this.credentials.putHeaders(caller, path, fields);
  }

  @Patch('headers')
  @Route("Set or remove some of an endpoint's headers", {
    access: 'manage',
    audit: 'webhook.update',
    status: 204,
  })
  patchHeaders(
    @Who() caller: Caller,
    @Param({ schema: endpointPath }) path: EndpointPath,
    @Body({ schema: headersPatch }) fields: HeadersPatch,
  ): Promise<void> {
    return this.credentials.patchHeaders(caller, path, fields);
  }
}
