import { Body, Delete, Get, Param, Post, Query } from '@nestjs/common';
import { idPath, tenantPath, type IdPath, type TenantPath } from '../http/fields.js';
import { listOf, resourceOf, wrap, type Page, type Resource } from '../http/paging.js';
import { ApiController, Route } from '../http/routes.js';
import { Who, type Caller } from './caller.js';
import { EncryptionService, rotationResult, type RotationResult } from './encryption.service.js';
import {
  callerView,
  issuedKey,
  keyQuery,
  keyView,
  newKey,
  newPortalToken,
  presentCaller,
  type CallerView,
  type IssuedKey,
  type KeyQuery,
  type KeyView,
  type NewKey,
  type NewPortalToken,
} from './key.schemas.js';
import { KeysService } from './keys.service.js';

@ApiController('', 'Access')
export class KeysController {
  constructor(
    private readonly keys: KeysService,
    private readonly encryption: EncryptionService,
  ) {}

  @Get('me')
  @Route('Tell what the key of this call may do', { access: 'any', answer: resourceOf(callerView) })
  me(@Who() caller: Caller): Resource<CallerView> {
    return { data: presentCaller(caller.key) };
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
  @Route('List API keys, newest first', { access: 'inspect', answer: listOf(keyView) })
  list(@Who() caller: Caller, @Query({ schema: keyQuery }) query: KeyQuery): Promise<Page<KeyView>> {
    return this.keys.list(caller, query);
  }

  @Delete('keys/:id')
  @Route('Revoke an API key or a portal token', { access: 'operate', audit: 'key.revoke', status: 204 })
  revoke(@Who() caller: Caller, @Param({ schema: idPath }) { id }: IdPath): Promise<void> {
    return this.keys.revoke(caller, id);
  }

  @Post('tenants/:tenant/portal-tokens')
  @Route('Create a short-lived token with which a customer manages their own webhooks', {
    access: 'administer',
    audit: 'portal_token.create',
    status: 201,
    answer: resourceOf(issuedKey),
  })
  createPortalToken(
    @Who() caller: Caller,
    @Param({ schema: tenantPath }) { tenant }: TenantPath,
    @Body({ schema: newPortalToken }) fields: NewPortalToken,
  ): Promise<Resource<IssuedKey>> {
    return wrap(this.keys.createPortalToken(caller, tenant, fields));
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
