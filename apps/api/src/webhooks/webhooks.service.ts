import { Injectable } from '@nestjs/common';
import { EntityManager, IsNull, Not } from 'typeorm';
import { isSameSecret, newSecret } from '#core';
import { NO_SECRETS, Vault } from '#pipeline';
import { Endpoint, changeEndpoints, succeedingBelow } from '#store';
import type { Caller } from '../access/caller.js';
import { containing, findPage, type Page } from '../http/paging.js';
import { Problem } from '../http/problem.js';
import { checkUnchanged } from '../http/round-trip.js';
import { findAnyEndpoint, findEndpoint } from './find-endpoint.js';
import { ScriptChecks } from './script-checks.js';
import { UrlVerifier } from './url-verifier.js';
import { WebhookPresenter, receiversSecret } from './webhook-presenter.js';
import { WebhookWriter, type WriteOptions } from './webhook-writer.js';
import type {
  CreatedWebhook,
  NewWebhook,
  Webhook,
  WebhookChanges,
  WebhookLookup,
  WebhookQuery,
} from './webhook.schemas.js';

const STATES = {
  healthy: { active: true, paused: false, failingSince: IsNull() },
  failing: { active: true, paused: false, failingSince: Not(IsNull()) },
  paused: { active: true, paused: true },
  disabled: { active: false },
};

@Injectable()
export class WebhooksService {
  constructor(
    private readonly db: EntityManager,
    private readonly writer: WebhookWriter,
    private readonly presenter: WebhookPresenter,
    private readonly scripts: ScriptChecks,
    private readonly vault: Vault,
    private readonly verifier: UrlVerifier,
  ) {}

  async create(caller: Caller, fields: NewWebhook): Promise<CreatedWebhook> {
    const { secret = newSecret(fields.signature) } = fields;
    return {
      ...this.presenter.present(await this.add(caller, { ...fields, secret })),
      secret: receiversSecret(secret),
    };
  }

  async add(caller: Caller, fields: NewWebhook, options?: WriteOptions): Promise<Endpoint> {
    const { secret = newSecret(fields.signature) } = fields;
    await this.scripts.check(caller, this.writer.tenantOf(caller, fields.tenant), fields.transform);
    const endpoint = await this.changeOne(caller, (db) =>
      this.writer.create(db, caller, { ...fields, secret }, options),
    );
    const [tried = endpoint] = await this.verifier.tryOnce(caller, [endpoint]);
    return tried;
  }

  list(caller: Caller, query: WebhookQuery): Promise<Page<Webhook>> {
    const { tenant, condition, state, success_below, url, external_id, ...page } = query;
    const where = {
      ...caller.where(tenant),
      ...(state && STATES[state]),
      condition,
      id: success_below === undefined ? undefined : succeedingBelow(success_below),
      url: containing(url),
      externalId: external_id,
    };
    return findPage(this.db, Endpoint, { where, bytes: 'extra_bytes', ...page }, (endpoint) =>
      this.presenter.present(endpoint),
    );
  }

  async get(caller: Caller, id: string, { include_deleted }: WebhookLookup = {}): Promise<Webhook> {
    const find = include_deleted === 'true' ? findAnyEndpoint : findEndpoint;
    return this.presenter.present(await find(this.db, caller, id));
  }

  async update(caller: Caller, id: string, changes: WebhookChanges): Promise<Webhook> {
    if (changes.transform) {
      const { tenant, transform } = await findEndpoint(this.db, caller, id);
      if (changes.transform !== transform) await this.scripts.check(caller, tenant, changes.transform);
    }
    return this.presenter.present(await this.edit(caller, id, () => changes));
  }

  /** Works out the changes under the lock, so that none made meanwhile is lost. A new script must go through `update`. */
  async edit(caller: Caller, id: string, changesTo: (before: Endpoint) => WebhookChanges): Promise<Endpoint> {
    let given: WebhookChanges = {};
    const endpoint = await this.changeOne(caller, async (db) => {
      const before = await this.findToChange(db, caller, id);
      given = changesTo(before);
      // They may hold `secret`, since the answer to a creation can be sent back as an update.
      const { secret, ...changes } = given;
      if (caller.isBound) caller.scope(changes.tenant);
      checkUnchanged(changes, { id, tenant: before.tenant });
      if (secret !== undefined) this.checkSameSecret(before, secret);
      return this.writer.update(db, caller, before, changes);
    });
    const mayPassChallenge = ['url', 'auth', 'headers', 'tls'].some((field) => field in given);
    const [tried = endpoint] = await this.verifier.tryOnce(caller, mayPassChallenge ? [endpoint] : []);
    return tried;
  }

  /** The retry role cancels its open deliveries, so this takes the same time however many there are. */
  async delete(caller: Caller, id: string): Promise<void> {
    await this.changeOne(caller, async (db) => {
      const endpoint = await this.findToChange(db, caller, id);
      const noSecrets = { ...NO_SECRETS, secret: Buffer.alloc(0) };
      const nothingLarge = {
        events: [],
        filter: null,
        metadata: {},
        transform: null,
        transformRevision: null,
        extraBytes: 0,
      };
      await db.update(
        Endpoint,
        { id },
        { active: false, deletedAt: new Date(), ...noSecrets, ...nothingLarge },
      );
      return endpoint;
    });
  }

  async change(
    caller: Caller,
    id: string,
    write: (db: EntityManager, before: Endpoint) => Promise<Endpoint>,
  ): Promise<Webhook> {
    return this.presenter.present(
      await this.changeOne(caller, async (db) => write(db, await this.findToChange(db, caller, id))),
    );
  }

  private async findToChange(db: EntityManager, caller: Caller, id: string): Promise<Endpoint> {
    const endpoint = await findEndpoint(db, caller, id);
    caller.preconditions.check('endpoint', this.presenter.present(endpoint).etag);
    return endpoint;
  }

  private async changeOne(
    caller: Caller,
    change: (db: EntityManager) => Promise<Endpoint>,
  ): Promise<Endpoint> {
    const changeAll = async (db: EntityManager): Promise<[Endpoint]> => [await change(db)];
    return (await changeEndpoints(this.db, changeAll, caller.key.tenant))[0];
  }

  private checkSameSecret(endpoint: Endpoint, given: string): void {
    const { secret, nextSecret } = this.vault.read(endpoint);
    const known = [secret, nextSecret].flatMap((one) => (one ? [one, receiversSecret(one)] : []));
    if (known.some((one) => isSameSecret(given, one))) return;
    throw Problem.inField('secret', 'cannot be changed here; rotate it');
  }
}
