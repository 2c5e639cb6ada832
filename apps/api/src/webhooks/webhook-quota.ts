// What a tenant's webhooks may take. Every process keeps all of them in memory, and Postgres keeps their history.
import { IsNull, MoreThan, Not, type EntityManager } from 'typeorm';
import { DAY, MINUTE, SECOND } from '#core';
import type { ReadableSecrets } from '#pipeline';
import { Endpoint, pastSubscriptionBytes, replacedScriptBytes } from '#store';
import { Problem } from '../http/problem.js';

const KIB = 1024;
const MIB = 1024 * KIB;

/** Each webhook may be this large. What it has beyond that is its `extraBytes`. */
const FREE_BYTES = 8 * KIB;
const EXTRA_BYTES_PER_TENANT = 16 * MIB;
/** Far more than is kept in the end, since recent versions cannot be removed yet. */
const MOST_HISTORY_BYTES = 16 * MIB;
const MOST_REPLACED_SCRIPT_BYTES = 16 * MIB;
const MOST_DELETED_PER_DAY = 5000;
const TOPICS_PER_TENANT = 16;

export function extraBytesOf(
  { events, filter, metadata, transform }: Partial<Endpoint>,
  { headers, tls, auth, destination }: ReadableSecrets,
): number {
  return Math.max(
    Buffer.byteLength(JSON.stringify([events, filter, metadata, headers, tls, auth, destination])) +
      Buffer.byteLength(transform ?? '') -
      FREE_BYTES,
    0,
  );
}

/** A tenant that is over the limit can still make any change that adds nothing. */
export async function checkGrowth(db: EntityManager, tenant: string, addedBytes: number): Promise<void> {
  if (addedBytes <= 0) return;
  const usedBytes = (await db.sum(Endpoint, 'extraBytes', { tenant })) ?? 0;
  if (usedBytes + addedBytes <= EXTRA_BYTES_PER_TENANT) return;
  throw new Problem(
    409,
    `the endpoints' settings are too large: past ${FREE_BYTES / KIB} KiB each, their event types, filters, scripts, metadata, headers ` +
      `and certificates may take ${EXTRA_BYTES_PER_TENANT / MIB} MiB in all. Shorten these, as with order.* in place of many types`,
  );
}

/** A new version of a large webhook's subscription waits while the tenant has many that are too recent to remove. */
export async function checkHistory(
  db: EntityManager,
  { tenant, extraBytes }: Endpoint,
  changed: Partial<Endpoint>,
): Promise<void> {
  const addsVersion = [
    'events',
    'channels',
    'filter',
    'deliverFrom',
    'active',
    'ordered',
    'format',
    'apiVersion',
    'transform',
  ].some((column) => column in changed);
  if (extraBytes === 0 || !addsVersion || changed.active === false) return;
  if ((await pastSubscriptionBytes(db, tenant)) < MOST_HISTORY_BYTES) return;
  const detail = `over ${MOST_HISTORY_BYTES / MIB} MiB of subscriptions were replaced lately; try again later`;
  throw new Problem(429, detail).retryAfter(MINUTE / SECOND);
}

/** A replaced script stays for as long as a delivery names it. Removing a webhook's script is always allowed. */
export async function checkNewScript(
  db: EntityManager,
  tenant: string,
  script: string | null | undefined,
): Promise<void> {
  if (!script || (await replacedScriptBytes(db, tenant)) < MOST_REPLACED_SCRIPT_BYTES) return;
  const message = `cannot be saved while ${MOST_REPLACED_SCRIPT_BYTES / MIB} MiB of earlier scripts are kept. Each goes some time after its last delivery has expired`;
  throw Problem.inField('transform', message, 409);
}

/** A deleted webhook's row stays for as long as its deliveries do. */
export async function checkDeletions(db: EntityManager, tenant: string): Promise<void> {
  const where = { tenant, deletedAt: MoreThan(new Date(Date.now() - DAY)) };
  if ((await db.count(Endpoint, { where, withDeleted: true })) < MOST_DELETED_PER_DAY) return;
  const detail = `${MOST_DELETED_PER_DAY} endpoints were deleted within a day; change one, or try again later`;
  throw new Problem(429, detail).retryAfter(MINUTE / SECOND);
}

/** Whether the tenant has had its share of the topics, which all tenants draw from one budget. */
export async function hasEnoughTopics(db: EntityManager, tenant: string): Promise<boolean> {
  return (await db.countBy(Endpoint, { tenant, topicNumber: Not(IsNull()) })) >= TOPICS_PER_TENANT;
}
