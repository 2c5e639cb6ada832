import { Injectable } from '@nestjs/common';
import { MASK, SECOND, Topics, isStaged, publicKeyOf, schemeOf } from '#core';
import { Vault } from '#pipeline';
import type { Endpoint } from '#store';
import { etagOf } from '../http/etags.js';
import { maskedAuth } from './webhook-auth.js';
import { maskedDestination } from './webhook-destination.js';
import type { Webhook } from './webhook.schemas.js';

@Injectable()
export class WebhookPresenter {
  constructor(
    private readonly vault: Vault,
    private readonly topics: Topics,
  ) {}

  present(endpoint: Endpoint): Webhook {
    const { secret, nextSecret, headers, tls, auth, destination } = this.vault.read(endpoint);
    const isSecretStaged = isStaged(endpoint, Date.now());
    const settings = {
      id: endpoint.id,
      tenant: endpoint.tenant,
      external_id: endpoint.externalId,
      svix_id: endpoint.svixId,
      managed_by: endpoint.managedBy,
      url: endpoint.url,
      destination: maskedDestination(endpoint, destination),
      batch: endpoint.batch,
      retry_schedule: endpoint.retrySchedule,
      description: endpoint.description,
      metadata: endpoint.metadata,
      contact_email: endpoint.contactEmail,
      events: endpoint.events,
      channels: endpoint.channels,
      filter: endpoint.filter,
      deliver_from: endpoint.deliverFrom?.toISOString() ?? null,
      api_version: endpoint.apiVersion,
      format: endpoint.format,
      transform: endpoint.transform,
      headers: Object.fromEntries(Object.keys(headers ?? {}).map((name) => [name, MASK])),
      tls: { has_ca: Boolean(tls?.ca), has_client_certificate: Boolean(tls?.cert) },
      auth: maskedAuth(auth),
      ...signingWith(isSecretStaged ? secret : (nextSecret ?? secret)),
      staged_secret: isSecretStaged
        ? { activates_at: endpoint.secretActivatesAt?.toISOString() ?? null, ...signingWith(nextSecret) }
        : null,
      active: endpoint.active,
      disabled_reason: endpoint.disabledReason,
      retry_client_errors: endpoint.retryClientErrors,
      max_concurrency: endpoint.maxConcurrency,
      rate_limit: endpoint.rateLimit,
      timeout: endpoint.timeoutMs && endpoint.timeoutMs / SECOND,
      ordered: endpoint.ordered,
      paused: endpoint.paused,
      dedicated_topic: endpoint.topicNumber !== null,
      topic: this.topics.homeOf(endpoint).topic,
      created_at: endpoint.createdAt.toISOString(),
      updated_at: endpoint.updatedAt.toISOString(),
    };
    return {
      ...settings,
      verified: !endpoint.isUnverified,
      condition: endpoint.condition,
      breaker: endpoint.breakerOpenedAt ? 'open' : 'closed',
      failing_since: endpoint.failingSince?.toISOString() ?? null,
      deleted_at: endpoint.deletedAt?.toISOString() ?? null,
      // Headers and secrets are not shown, so the time of their last change stands for them.
      etag: etagOf([settings, endpoint.requestChangedAt]),
    };
  }
}

/** A private key is never shown, since its receiver needs only the public one. */
export function receiversSecret(secret: string): string {
  return publicKeyOf(secret) ?? secret;
}

function signingWith(secret: string | null | undefined): Pick<Webhook, 'signature' | 'public_key'> {
  return { signature: schemeOf(secret ?? ''), public_key: publicKeyOf(secret ?? '') };
}
