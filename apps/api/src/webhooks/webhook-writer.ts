import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { OPERATOR_TENANT, Settings, newId } from '#core';
import { NO_SECRETS, Vault, type ReadableSecrets } from '#pipeline';
import { Endpoint, freeTopicNumber } from '#store';
import type { Caller } from '../access/caller.js';
import { checkSubscribedTypes } from '../event-types/check-patterns.js';
import { Problem } from '../http/problem.js';
import { ensureTenant } from '../tenants/ensure-tenant.js';
import { checkVersion } from '../versions/check-version.js';
import { asRow, columnsOf, differing, healthReset } from './webhook-columns.js';
import { checkNamesFree } from './webhook-names.js';
import {
  checkDeletions,
  checkGrowth,
  checkHistory,
  checkNewScript,
  extraBytesOf,
  hasEnoughTopics,
} from './webhook-quota.js';
import { WebhookRules } from './webhook-rules.js';
import { signatureRotation } from './webhook-rotation.js';
import type { NewWebhook, WebhookChanges } from './webhook.schemas.js';

export const UNDECRYPTABLE = "the endpoint's secrets cannot be decrypted with this server's keys";

const DEFAULTS = {
  active: true,
  max_concurrency: 32,
  ordered: false,
  paused: false,
  description: '',
  metadata: {},
};

export interface WriteOptions {
  /** Its URL needs no challenge, since an operator brings it in from another sender. */
  isUrlTrusted?: boolean;
  /** `wh` unless set. */
  idPrefix?: 'ep';
}

/** Writes webhooks, within `changeEndpoints`. It throws any `Problem` before it writes, so an import can go on. */
@Injectable()
export class WebhookWriter {
  constructor(
    private readonly rules: WebhookRules,
    private readonly vault: Vault,
    private readonly settings: Settings,
  ) {}

  tenantOf(caller: Caller, asked: string | undefined): string {
    const tenant = caller.scope(asked) ?? this.settings.defaultTenant;
    if (tenant !== undefined) return caller.scope(tenant);
    throw Problem.inField('tenant', 'is required, since HOOKLINE_DEFAULT_TENANT is not set');
  }

  async create(
    db: EntityManager,
    caller: Caller,
    fields: NewWebhook & { secret: string },
    options: WriteOptions = {},
  ): Promise<Endpoint> {
    const tenant = this.tenantOf(caller, fields.tenant);
    const { secrets, address } = this.rules.check(caller, fields, { ...NO_SECRETS, secret: fields.secret });
    await checkSubscribedTypes(db, fields.events);
    checkVersion(this.settings, fields.api_version);
    // A tenant may send back a webhook that it fetched. That body has `topic`, and asks for none of the operator's fields.
    const isCopy = caller.isBound && 'topic' in fields;
    const dedicated = isCopy ? undefined : fields.dedicated_topic;
    if (dedicated !== undefined) requireOperator(caller, 'dedicated_topic');
    const managedBy = isCopy ? null : fields.managed_by;
    if (managedBy) requireOperator(caller, 'managed_by');
    const svixId = isCopy ? null : fields.svix_id;
    if (svixId) requireOperator(caller, 'svix_id');
    const mustShare =
      dedicated === undefined &&
      tenant !== this.settings.defaultTenant &&
      (await hasEnoughTopics(db, tenant));
    const topicNumber = mustShare ? null : await this.topicNumberFor(db, dedicated);
    await checkNamesFree(db, { tenant }, { externalId: fields.external_id, svixId });
    const { endpointLimit, apiVersion } = await ensureTenant(db, tenant);
    const limit = endpointLimit ?? this.settings.endpointLimit;
    if ((await db.countBy(Endpoint, { tenant })) >= limit) {
      throw new Problem(
        409,
        `the limit of ${limit} ${limit === 1 ? 'endpoint' : 'endpoints'} is reached; delete one, or ask for a higher limit`,
      );
    }
    if (caller.isBound) await checkDeletions(db, tenant);

    // Svix retries every failure, and its receivers count on that.
    const defaults = {
      ...DEFAULTS,
      api_version: apiVersion,
      retry_client_errors: fields.format?.svix_headers ?? false,
    };
    const columns = { ...columnsOf({ ...defaults, ...fields }), ...address, managedBy, svixId };
    const extraBytes = extraBytesOf(columns, secrets);
    await checkGrowth(db, tenant, extraBytes);
    await checkNewScript(db, tenant, columns.transform);
    const id = newId(options.idPrefix ?? 'wh');
    const seal = await this.vault.sealer(db);
    const made = {
      id,
      tenant,
      topicNumber,
      extraBytes,
      healthEpoch: 0,
      isAnnouncedFailing: false,
      isUnverified: this.needsChallenge(tenant, address, options),
    };
    await db.insert(Endpoint, asRow({ ...columns, ...seal(id, secrets), ...made }));
    return db.findOneByOrFail(Endpoint, { id });
  }

  /** Gives `before` itself if the changes change nothing. */
  async update(
    db: EntityManager,
    caller: Caller,
    before: Endpoint,
    changes: WebhookChanges,
    options: WriteOptions = {},
  ): Promise<Endpoint> {
    const secretsBefore = this.vault.read(before);
    const { secrets: given, address } = this.rules.check(caller, changes, secretsBefore, before);
    const rotation = signatureRotation(changes, given, before);
    const secrets = { ...given, ...rotation?.secrets };
    const isSameAddress = address.url === before.url && address.destinationType === before.destinationType;
    const isUnverified = isSameAddress ? undefined : this.needsChallenge(before.tenant, address, options);
    await checkSubscribedTypes(db, changes.events, before.events);
    checkVersion(this.settings, changes.api_version, before.apiVersion);
    // Disabling it again would replace the reason that it was disabled for.
    const active = changes.active === before.active ? undefined : changes.active;
    const columns = {
      ...differing(before, { ...columnsOf({ ...changes, active }), ...address, isUnverified }),
      ...rotation?.columns,
      ...(await this.moveOf(db, caller, before, changes.dedicated_topic)),
    };
    if ('managedBy' in columns) requireOperator(caller, 'managed_by');
    if ('svixId' in columns) requireOperator(caller, 'svix_id');
    await checkNamesFree(db, before, columns);
    if (Object.keys(columns).length === 0 && isDeepStrictEqual(secrets, secretsBefore)) return before;
    const extraBytes = extraBytesOf(Object.assign({}, before, columns), secrets);
    await checkNewScript(db, before.tenant, columns.transform);
    await checkGrowth(db, before.tenant, extraBytes - extraBytesOf(before, secretsBefore));
    if (caller.isBound) await checkHistory(db, before, columns);
    const health = healthReset(before, { ...columns, ...differing(secretsBefore, secrets) });
    return this.save(db, before, secrets, { ...columns, extraBytes, ...health });
  }

  /** Writes only the secrets that change, so one that cannot be decrypted stays as it is until it is replaced. */
  async save(
    db: EntityManager,
    before: Endpoint,
    secrets: ReadableSecrets,
    columns: Partial<Endpoint>,
  ): Promise<Endpoint> {
    const { id } = before;
    const changed = differing(this.vault.read(before), secrets);
    const changesRequests =
      'format' in columns || 'batch' in columns || Object.keys(changed).some((part) => part !== 'tls');
    const requestChangedAt = changesRequests ? new Date() : undefined;
    const seal = await this.vault.sealer(db);
    await db.update(
      Endpoint,
      { id },
      { ...asRow({ ...columns, ...seal(id, changed), requestChangedAt }), updatedAt: () => 'now()' },
    );
    return db.findOneByOrFail(Endpoint, { id });
  }

  private needsChallenge(
    tenant: string,
    { destinationType }: Pick<Endpoint, 'destinationType'>,
    { isUrlTrusted = false }: WriteOptions,
  ): boolean {
    return (
      this.settings.verifiesUrls && destinationType === null && tenant !== OPERATOR_TENANT && !isUrlTrusted
    );
  }

  private async moveOf(
    db: EntityManager,
    caller: Caller,
    { topicNumber }: Endpoint,
    dedicated: boolean | undefined,
  ): Promise<Partial<Endpoint>> {
    if (dedicated === undefined || dedicated === (topicNumber !== null)) return {};
    requireOperator(caller, 'dedicated_topic');
    return {
      topicNumber: await this.topicNumberFor(db, dedicated),
      formerTopicNumber: topicNumber,
      movedAt: new Date(),
    };
  }

  private async topicNumberFor(db: EntityManager, dedicated: boolean | undefined): Promise<number | null> {
    const topicNumber = dedicated === false ? null : await freeTopicNumber(db, this.settings.topicBudget);
    if (dedicated && topicNumber === null) {
      const message = 'cannot be true: every topic within HOOKLINE_TOPIC_BUDGET is taken';
      throw Problem.inField('dedicated_topic', message, 409);
    }
    return topicNumber;
  }
}

function requireOperator({ isBound }: Caller, field: string): void {
  if (!isBound) return;
  throw Problem.inField(field, 'can be set only by the operator', 403);
}
