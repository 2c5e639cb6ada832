import { Injectable } from '@nestjs/common';
import { MASK, signingKeysOf } from '#core';
import { Vault } from '#pipeline';
import type { Endpoint } from '#store';
import type { Caller } from '../../access/caller.js';
import { parseInput } from '../../http/input.pipe.js';
import { Problem } from '../../http/problem.js';
import { SecretsService } from '../../webhooks/secrets.service.js';
import { receiversSecret } from '../../webhooks/webhook-presenter.js';
import { UNDECRYPTABLE } from '../../webhooks/webhook-writer.js';
import { WebhooksService } from '../../webhooks/webhooks.service.js';
import {
  headersIn,
  type EndpointHeaders,
  type HeadersIn,
  type HeadersPatch,
  type SecretRotation,
} from './credential.schemas.js';
import type { EndpointPath } from './endpoint.schemas.js';
import { EndpointsService } from './endpoints.service.js';

/** Svix shows the values of these to no one. */
const SENSITIVE_HEADER = /^((proxy-)?authorization|(proxy|www)-authenticate|x-api-key|x-auth-token)$/i;

/** An endpoint's secret and headers. Hookline's own API shows neither. */
@Injectable()
export class EndpointCredentials {
  constructor(
    private readonly endpoints: EndpointsService,
    private readonly webhooks: WebhooksService,
    private readonly secrets: SecretsService,
    private readonly vault: Vault,
  ) {}

  /** During a rotation it is the new one. */
  async getSecret(caller: Caller, path: EndpointPath): Promise<{ key: string }> {
    const { secret, nextSecret } = this.vault.read(await this.endpoints.find(caller, path));
    const latest = nextSecret === null ? secret : nextSecret;
    if (!latest) throw new Problem(409, `${UNDECRYPTABLE}; make a new secret`);
    const keys = signingKeysOf(latest);
    // Svix's libraries decode every secret, so one that was given as text is encoded for them.
    return {
      key: keys.scheme === 'hmac' ? `whsec_${keys.standard.toString('base64')}` : receiversSecret(latest),
    };
  }

  async rotateSecret(
    caller: Caller,
    path: EndpointPath,
    { key, gracePeriodSeconds }: SecretRotation,
  ): Promise<{ key: string }> {
    const { id } = await this.endpoints.find(caller, path);
    return { key: await this.secrets.rotate(caller, id, { secret: key, overlap: gracePeriodSeconds }) };
  }

  async getHeaders(caller: Caller, path: EndpointPath): Promise<EndpointHeaders> {
    const all = this.headersOf(await this.endpoints.find(caller, path));
    // A tenant's key sees no values, since the operator may have set them.
    const seesValues = caller.key.role === 'admin' && !caller.isBound;
    const isShown = (name: string): boolean => seesValues && !SENSITIVE_HEADER.test(name);
    return {
      headers: Object.fromEntries(Object.entries(all).filter(([name]) => isShown(name))),
      sensitive: Object.keys(all).filter((name) => !isShown(name)),
    };
  }

  async putHeaders(caller: Caller, path: EndpointPath, { headers }: HeadersIn): Promise<void> {
    await this.webhooks.update(caller, (await this.endpoints.find(caller, path)).id, { headers });
  }

  async patchHeaders(
    caller: Caller,
    path: EndpointPath,
    { headers, deleteHeaders }: HeadersPatch,
  ): Promise<void> {
    const { id } = await this.endpoints.find(caller, path);
    const named = new Set([...Object.keys(headers), ...deleteHeaders].map((name) => name.toLowerCase()));
    const given = Object.entries(headers).filter(([, value]) => value !== null);
    await this.webhooks.edit(caller, id, (before) => {
      const kept = Object.keys(this.headersOf(before)).filter((name) => !named.has(name.toLowerCase()));
      const merged = [...kept.map((name) => [name, MASK] as const), ...given];
      return parseInput(headersIn, { headers: Object.fromEntries(merged) }, 'body');
    });
  }

  private headersOf(endpoint: Endpoint): Record<string, string> {
    const { headers } = this.vault.read(endpoint);
    if (headers === undefined) throw new Problem(409, `${UNDECRYPTABLE}; replace all its headers`);
    return headers ?? {};
  }
}
