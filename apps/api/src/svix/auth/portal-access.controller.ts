import { Body, Param, Post, Req } from '@nestjs/common';
import { Who, type CalledRequest, type Caller } from '../../access/caller.js';
import { Route, SvixController } from '../../http/routes.js';
import { applicationPath, type ApplicationPath } from '../fields.js';
import { PortalAccess } from './portal-access.js';
import {
  portalAccessIn,
  tokenExpiry,
  type PortalAccessIn,
  type PortalAccessOut,
  type TokenExpiry,
} from './portal-access.schemas.js';

@SvixController('auth')
export class PortalAccessController {
  constructor(private readonly access: PortalAccess) {}

  // The second path is that of older clients.
  @Post(['app-portal-access/:tenant', 'dashboard-access/:tenant'])
  @Route("Create a link to an application's portal, with its token", {
    access: 'administer',
    audit: 'portal_token.create',
  })
  grant(
    @Req() request: CalledRequest,
    @Param({ schema: applicationPath }) { tenant }: ApplicationPath,
    @Body({ schema: portalAccessIn }) fields: PortalAccessIn,
  ): Promise<PortalAccessOut> {
    return this.access.grant(request, tenant, fields);
  }

  @Post('logout')
  @Route('Revoke the portal token of this call', { access: 'logout', audit: 'key.revoke', status: 204 })
  logOut(@Who() caller: Caller): Promise<void> {
    return this.access.logOut(caller);
  }

  @Post('app/:tenant/expire-all')
  @Route("End an application's portal tokens, or those of some sessions", {
    access: 'administer',
    audit: 'portal_token.expire',
    status: 204,
  })
  expireAll(
    @Who() caller: Caller,
    @Param({ schema: applicationPath }) { tenant }: ApplicationPath,
    @Body({ schema: tokenExpiry }) fields: TokenExpiry,
  ): Promise<void> {
    return this.access.expireAll(caller, tenant, fields);
  }
}
