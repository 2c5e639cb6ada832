import { Body, Delete, Get, Param, Post, Query, Req } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { idPath, tenantPath, type IdPath, type TenantPath } from '../http/fields.js';
import {
  listOf,
  pageQuery,
  resourceOf,
  wrap,
  type Page,
  type PageQuery,
  type Resource,
} from '../http/paging.js';
import { ApiController, Route } from '../http/routes.js';
import { Who, type Caller } from './caller.js';
import { EncryptionService, rotationResult, type RotationResult } from './encryption.service.js';
import {
  issuedKey,
  issuedPortalToken,
  keyQuery,
  keyView,
  newKey,
  newPortalToken,
  newPullKey,
  pullKeyPath,
  selfView,
  type IssuedKey,
  type IssuedPortalToken,
  type KeyQuery,
  type KeyView,
  type NewKey,
  type NewPortalToken,
  type NewPullKey,
  type PullKeyPath,
  type SelfView,
} from './key.schemas.js';
import { KeysService } from './keys.service.js';

@ApiController('', 'Access')
export class KeysController {
  constructor(
    private readonly keys: KeysService,
    private readonly encryption: EncryptionService,
  ) {}

  @Get('me')
  @Route('Tell what the key of this call may do', {
    access: 'any',
    forSupport: 'shown',
    answer: resourceOf(selfView),
  })
  me(@Who() caller: Caller): Promise<Resource<SelfView>> {
    return wrap(this.keys.describe(caller));
  }

  @Post('keys')
  @Route('Create an API key', {
    access: 'operate',
    audit: 'key.create',
    status: 201,
    answer: resourceOf(issuedKey),
  })
  create(@Who() caller: Caller, @Body({ schema: newKey }) fields: NewKey): Promise<Resource<IssuedKey>> {
    return wrap(this.keys.create(caller, fields));
  }

  @Get('keys')
  @Route('List API keys, newest first', { access: 'inspect', forSupport: 'shown', answer: listOf(keyView) })
  list(@Who() caller: Caller, @Query({ schema: keyQuery }) query: KeyQuery): Promise<Page<KeyView>> {
    return this.keys.list(caller, query);
  }

  @Delete('keys/:id')
  @Route('Revoke a portal token, or an API key with the portal tokens that it made', {
    access: 'operate',
    audit: 'key.revoke',
    status: 204,
  })
  revoke(@Who() caller: Caller, @Param({ schema: idPath }) { id }: IdPath): Promise<void> {
    return this.keys.revoke(caller, id);
  }

  @Post('tenants/:tenant/portal-tokens')
  @Route('Create a short-lived token with which a customer manages their own webhooks', {
    access: 'administer',
    audit: 'portal_token.create',
    status: 201,
    answer: resourceOf(issuedPortalToken),
  })
  createPortalToken(
    @Who() caller: Caller,
    @Param({ schema: tenantPath }) { tenant }: TenantPath,
    @Body({ schema: newPortalToken }) fields: NewPortalToken,
    @Req() { protocol, host }: FastifyRequest,
  ): Promise<Resource<IssuedPortalToken>> {
    return wrap(this.keys.createPortalToken(caller, tenant, fields, `${protocol}://${host}`));
  }

  @Post('webhooks/:id/pull-keys')
  @Route("Create a key that can only pull and acknowledge this webhook's deliveries", {
    access: 'manage',
    audit: 'pull_key.create',
    status: 201,
    answer: resourceOf(issuedKey),
  })
  createPullKey(
    @Who() caller: Caller,
    @Param({ schema: idPath }) { id }: IdPath,
    @Body({ schema: newPullKey }) fields: NewPullKey,
  ): Promise<Resource<IssuedKey>> {
    return wrap(this.keys.create(caller, { ...fields, role: 'pull', webhook_id: id }));
  }

  @Get('webhooks/:id/pull-keys')
  @Route("List a webhook's pull keys that are not revoked, newest first", {
    access: 'read',
    forSupport: 'shown',
    answer: listOf(keyView),
  })
  listPullKeys(
    @Who() caller: Caller,
    @Param({ schema: idPath }) { id }: IdPath,
    @Query({ schema: pageQuery }) page: PageQuery,
  ): Promise<Page<KeyView>> {
    return this.keys.listPullKeys(caller, id, page);
  }

  @Delete('webhooks/:id/pull-keys/:keyId')
  @Route('Revoke a pull key', { access: 'manage', audit: 'pull_key.revoke', status: 204 })
  revokePullKey(@Who() caller: Caller, @Param({ schema: pullKeyPath }) path: PullKeyPath): Promise<void> {
    return this.keys.revokePullKey(caller, path);
  }

  @Post('encryption/rotate')
  @Route('Encrypt every stored secret with HOOKLINE_ENCRYPTION_KEY, so that the old key can be removed', {
    access: 'operate',
    audit: 'encryption.rotate',
    answer: resourceOf(rotationResult),
  })
  rotateEncryption(): Promise<Resource<RotationResult>> {
    return wrap(this.encryption.rotate());
  }
}
