import { isDeepStrictEqual } from 'node:util';
import type { QueryDeepPartialEntity } from 'typeorm';
import { SECOND } from '#core';
import { revisionOfScript, type Endpoint } from '#store';
import type { WebhookChanges } from './webhook.schemas.js';

/** TypeORM leaves a column alone when it is undefined. */
export function columnsOf({ active, timeout, ...fields }: WebhookChanges): Partial<Endpoint> {
  return {
    batch: fields.batch,
    retrySchedule: fields.retry_schedule,
    events: fields.events,
    channels: fields.channels && channelsOf(fields.channels),
    filter: fields.filter,
    deliverFrom: fields.deliver_from,
    apiVersion: fields.api_version,
    format: fields.format,
    transform: fields.transform,
    transformRevision: fields.transform && revisionOfScript(fields.transform),
    description: fields.description,
    metadata: fields.metadata,
    externalId: fields.external_id,
    svixId: fields.svix_id,
    managedBy: fields.managed_by,
    contactEmail: fields.contact_email,
    retryClientErrors: fields.retry_client_errors,
    maxConcurrency: fields.max_concurrency,
    rateLimit: fields.rate_limit,
    timeoutMs: timeout && Math.round(timeout * SECOND),
    ordered: fields.ordered,
    paused: fields.paused,
    ...(active !== undefined && { active, disabledReason: active ? null : 'manual' }),
  };
}

/** An empty list is stored as null, since both mean every event. */
export function channelsOf(channels: string[]): string[] | null {
  return channels.length > 0 ? [...new Set(channels)] : null;
}

/** TypeORM's type for a write cannot express a column of arbitrary JSON. */
export function asRow(columns: Partial<Endpoint>): QueryDeepPartialEntity<Endpoint> {
  return columns as QueryDeepPartialEntity<Endpoint>;
}

export function differing<Row extends object>(before: Row, columns: Partial<Row>): Partial<Row> {
  return Object.fromEntries(
    Object.entries<unknown>(columns).filter(
      ([column, value]) => value !== undefined && !isDeepStrictEqual(value, before[column as keyof Row]),
    ),
  ) as Partial<Row>;
}

/** Failures at another URL, with other credentials, or from before a pause or a disabling, say nothing about the endpoint now. */
export function healthReset({ healthEpoch }: Endpoint, changed: object): Partial<Endpoint> {
  const isReset = ['url', 'destination', 'auth', 'paused', 'active'].some((column) => column in changed);
  return isReset ? { healthEpoch: healthEpoch + 1, failingSince: null, breakerOpenedAt: null } : {};
}
