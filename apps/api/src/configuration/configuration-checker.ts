import { setImmediate as nextTurn } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { Settings, isSameSecret, matchesType, newSecret } from '#core';
import { NO_SECRETS, Vault } from '#pipeline';
import { EventType, Tenant, type Endpoint } from '#store';
import type { Caller } from '../access/caller.js';
import { checkSubscribedTypes } from '../event-types/check-patterns.js';
import { eventTypeFields, typePath } from '../event-types/event-type.schemas.js';
import { EventTypesService } from '../event-types/event-types.service.js';
import { describedIn } from '../event-types/written-json.js';
import { parseInput } from '../http/input.pipe.js';
import { Problem, found } from '../http/problem.js';
import { checkNamesAreFree } from '../tenants/tenant-names.js';
import { newTenant, presentTenant } from '../tenants/tenant.schemas.js';
import { checkRetention } from '../tenants/tenants.service.js';
import { checkVersion } from '../versions/check-version.js';
import { TypeVersions } from '../versions/type-versions.js';
import { findEndpoint } from '../webhooks/find-endpoint.js';
import { ScriptChecks } from '../webhooks/script-checks.js';
import { columnsOf, differing } from '../webhooks/webhook-columns.js';
import { signatureRotation } from '../webhooks/webhook-rotation.js';
import { WebhookRules } from '../webhooks/webhook-rules.js';
import { newWebhook, webhookChanges, type WebhookChanges } from '../webhooks/webhook.schemas.js';
import type {
  CheckedEntry,
  ConfigurationCheck,
  ConfigurationDraft,
  DraftEntry,
} from './configuration.schemas.js';

/** Puts entries through the rules of the calls that would save them. It takes no lock and writes nothing. */
@Injectable()
export class ConfigurationChecker {
  constructor(
    private readonly db: EntityManager,
    private readonly types: EventTypesService,
    private readonly versions: TypeVersions,
    private readonly rules: WebhookRules,
    private readonly scripts: ScriptChecks,
    private readonly vault: Vault,
    private readonly settings: Settings,
  ) {}

  async check(caller: Caller, draft: ConfigurationDraft): Promise<ConfigurationCheck> {
    const checks: Record<DraftEntry['kind'], (entry: DraftEntry) => Promise<string[]>> = {
      event_type: (entry) => this.checkEventType(entry),
      tenant: (entry) => this.checkTenant(entry),
      webhook: (entry) => this.checkWebhook(caller, entry, draft.new_types),
    };
    const entries: CheckedEntry[] = [];
    for (const entry of draft.entries) {
      // An entry may make no query, and so would let nothing else run.
      await nextTurn();
      entries.push(await checks[entry.kind](entry).then((changed) => ({ errors: [], changed }), rejectionOf));
    }
    return { entries, endpoint_limit: this.settings.endpointLimit, topic_budget: this.settings.topicBudget };
  }

  private async checkEventType({ id, fields: given }: DraftEntry): Promise<string[]> {
    const { name } = parseInput(typePath, { name: id }, 'name');
    const fields = parseInput(eventTypeFields, given, 'fields');
    const body = Buffer.from(JSON.stringify(given));
    const stored = await this.db.findOneBy(EventType, { name });
    const versions = this.versions.read(fields, body, stored?.versions ?? []);
    await this.types.check({ name, ...describedIn(fields, body, stored) }, versions);
    return [];
  }

  private async checkTenant({ id, fields: given }: DraftEntry): Promise<string[]> {
    const fields = parseInput(newTenant, given, 'fields');
    const before = id === undefined ? undefined : found(await this.db.findOneBy(Tenant, { id }), 'tenant');
    checkVersion(this.settings, fields.api_version, before?.apiVersion);
    if (fields.retention !== before?.retention) checkRetention(this.settings, fields.retention);
    const { id: tenant, svix } = fields;
    await checkNamesAreFree(this.db, tenant, { id: tenant, 'svix.id': svix?.id, 'svix.uid': svix?.uid });
    return before ? Object.keys(differing<object>(presentTenant(before), fields)) : [];
  }

  private async checkWebhook(caller: Caller, entry: DraftEntry, newTypes: string[]): Promise<string[]> {
    const before = entry.id === undefined ? undefined : await findEndpoint(this.db, caller, entry.id);
    const fields = parseInput<WebhookChanges>(before ? webhookChanges : newWebhook, entry.fields, 'fields');
    const fitting = (fields.events ?? []).filter((one) => newTypes.some((type) => matchesType(one, type)));
    await checkSubscribedTypes(this.db, fields.events, [...fitting, ...(before?.events ?? [])]);
    checkVersion(this.settings, fields.api_version, before?.apiVersion);
    if (fields.transform !== before?.transform) {
      await this.scripts.check(caller, fields.tenant ?? '', fields.transform);
    }
    if (before) return this.changesTo(caller, before, fields);
    const { secret = newSecret(fields.signature) } = fields;
    this.rules.check(caller, { ...fields, secret }, NO_SECRETS);
    return [];
  }

  private changesTo(caller: Caller, before: Endpoint, { secret, ...changes }: WebhookChanges): string[] {
    const stored = this.vault.read(before);
    const { secrets, address } = this.rules.check(caller, changes, stored, before);
    // `active` also sets the reason, which says nothing of whether the field itself changes.
    const inColumns = Object.entries(changes).filter(([field, value]) => {
      const columns = { ...columnsOf({ [field]: value }), disabledReason: undefined };
      return Object.keys(differing(before, columns)).length > 0;
    });
    const given = parseInput(newWebhook.shape.secret, secret, 'secret');
    const others = {
      url: changes.url !== undefined && address.url !== before.url,
      signature: signatureRotation(changes, secrets, before) !== undefined,
      dedicated_topic: changes.dedicated_topic === (before.topicNumber === null),
      secret: given && ![stored.secret, stored.nextSecret].some((one) => one && isSameSecret(given, one)),
    };
    return [
      ...inColumns.map(([field]) => field),
      ...Object.keys(differing(stored, secrets)),
      ...Object.entries(others).flatMap(([field, differs]) => (differs ? field : [])),
    ];
  }
}

function rejectionOf(error: unknown): CheckedEntry {
  if (!(error instanceof Problem) || error.status >= 500) throw error;
  const { detail, errors = [{ field: '', message: detail }] } = error.toDocument();
  return { errors, changed: [] };
}
