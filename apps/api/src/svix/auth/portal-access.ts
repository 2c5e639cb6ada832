import { Injectable } from '@nestjs/common';
import type { CalledRequest, Caller } from '../../access/caller.js';
import { Keyring } from '../../access/keyring.js';
import { KeysService } from '../../access/keys.service.js';
import { ApplicationsService } from '../applications/applications.service.js';
import {
  isViewOnly,
  type PortalAccessIn,
  type PortalAccessOut,
  type TokenExpiry,
} from './portal-access.schemas.js';

/** Portal tokens, as Svix's application tokens. */
@Injectable()
export class PortalAccess {
  constructor(
    private readonly applications: ApplicationsService,
    private readonly keys: KeysService,
    private readonly keyring: Keyring,
  ) {}

  async grant(request: CalledRequest, name: string, fields: PortalAccessIn): Promise<PortalAccessOut> {
    const { caller, protocol, host } = request;
    const { application, expiry, readOnly, capabilities, sessionId } = fields;
    if (application) await this.applications.findOrCreate(request, name, application);
    // It is read afresh, since a token would bring back a tenant that has just been erased.
    const tenant = await this.applications.find(caller, name);
    const read_only = readOnly === true || isViewOnly(capabilities);
    const token = { name: 'portal', expires_in: expiry, read_only, sessionId };
    const { id, key, url } = await this.keys.createPortalToken(
      caller,
      tenant.id,
      token,
      `${protocol}://${host}`,
    );
    caller.target = id;
    return { url, token: key };
  }

  logOut(caller: Caller): Promise<void> {
    caller.target = caller.key.id;
    return this.keys.revoke(caller, caller.key.id);
  }

  async expireAll(caller: Caller, name: string, { sessionIds, expiry }: TokenExpiry): Promise<void> {
    const tenant = await this.applications.find(caller, name);
    await this.keyring.endPortalTokens(tenant.id, sessionIds, expiry);
  }
}
