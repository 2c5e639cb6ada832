import { setImmediate as nextTurn } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { Any, EntityManager, IsNull, Not, type FindOptionsWhere } from 'typeorm';
import { Endpoint, changeEndpoints, tryEndpointChanges } from '#store';
import type { Caller } from '../access/caller.js';
import { parseInput } from '../http/input.pipe.js';
import { Problem } from '../http/problem.js';
import { asWebhookRow, isListedEndpoint } from '../svix/endpoints/listed-endpoint.js';
import {
  importedWebhook,
  type ImportResult,
  type ImportedWebhook,
  type WebhookImport,
} from './import.schemas.js';
import { ScriptChecks } from './script-checks.js';
import { UrlVerifier } from './url-verifier.js';
import { findByAnyName } from './webhook-names.js';
import { WebhookWriter } from './webhook-writer.js';

/** Every tenant's changes to webhooks wait for one lock, so an import gives it up after this many rows. */
const ROWS_PER_TRANSACTION = 5;

/** Brings webhooks in from another sender. Each is known again by one of its ids, or else by its URL. */
@Injectable()
export class Importer {
  constructor(
    private readonly db: EntityManager,
    private readonly writer: WebhookWriter,
    private readonly scripts: ScriptChecks,
    private readonly verifier: UrlVerifier,
  ) {}

  async import(caller: Caller, { webhooks, dry_run }: WebhookImport): Promise<ImportResult[]> {
    const results: ImportResult[] = [];
    const seen = new Map<string, Endpoint>();
    const refusals = await this.checkScripts(caller, webhooks);
    const importRows = async (db: EntityManager, rows: unknown[]): Promise<Endpoint[]> => {
      const changed: Endpoint[] = [];
      for (const row of rows) {
        // A row that is refused makes no query, and so would let nothing else run.
        await nextTurn();
        const outcome = refusals.get(row) ?? (await this.importOne(db, caller, row, seen).catch(refusalOf));
        results.push(outcome);
        const endpoint = outcome.result === 'unchanged' ? undefined : seen.get(outcome.id ?? '');
        if (endpoint) changed.push(endpoint);
      }
      return changed;
    };

    const by = caller.key.tenant;
    if (dry_run) {
      // A dry run does the real work and undoes it, so the two cannot differ.
      await tryEndpointChanges(this.db, (db) => importRows(db, webhooks), by);
    } else {
      const changed: Endpoint[] = [];
      for (let start = 0; start < webhooks.length; start += ROWS_PER_TRANSACTION) {
        const rows = webhooks.slice(start, start + ROWS_PER_TRANSACTION);
        changed.push(...(await changeEndpoints(this.db, (db) => importRows(db, rows), by)));
      }
      await this.verifier.tryOnce(caller, changed);
    }
    caller.subject = caller.key.tenant ?? undefined;
    return results.map((row) => (dry_run && row.result === 'created' ? { ...row, id: null } : row));
  }

  /** Gives the refusal of each row whose script cannot be used. No lock is held meanwhile. */
  private async checkScripts(caller: Caller, rows: unknown[]): Promise<Map<unknown, ImportResult>> {
    const refusals = new Map<unknown, ImportResult>();
    for (const row of rows) {
      if (!(row as { transform?: unknown } | null)?.transform) continue;
      try {
        const { tenant, transform } = readRow(row);
        await this.scripts.check(caller, this.writer.tenantOf(caller, tenant), transform);
      } catch (error) {
        if (error instanceof Problem && error.status === 503) throw error;
        refusals.set(row, refusalOf(error));
      }
    }
    return refusals;
  }

  private async importOne(
    db: EntityManager,
    caller: Caller,
    given: unknown,
    seen: Map<string, Endpoint>,
  ): Promise<ImportResult> {
    const fields = readRow(given);
    const tenant = this.writer.tenantOf(caller, fields.tenant);
    const [before, another] = await findEarlier(db, tenant, fields, seen);
    if (another) {
      throw new Problem(
        409,
        'the tenant has several webhooks with this url; set an external_id on each, and give it here',
      );
    }
    const options = { isUrlTrusted: !caller.isBound };
    if (!before || seen.has(before.id)) {
      const { secret } = fields;
      if (secret === undefined) throw Problem.inField('secret', 'is required');
      if (before) throw new Problem(409, `an earlier row has the same ${knownBy(before, fields)}`);
      const created = await this.writer.create(db, caller, { ...fields, secret }, options);
      seen.set(created.id, created);
      return { result: 'created', id: created.id };
    }

    // Running an import again must not undo a rotation that the receiver has followed.
    const wasRotated = (before.secretActivatesAt ?? before.nextSecret) !== null;
    const changes = wasRotated ? { ...fields, secret: undefined, signature: undefined } : fields;
    const kept = isListedEndpoint(given) ? keptFromSvix(before, fields, given) : {};
    const after = await this.writer.update(db, caller, before, { ...changes, ...kept }, options);
    seen.set(after.id, after);
    return { result: after === before ? 'unchanged' : 'updated', id: after.id };
  }
}

function readRow(row: unknown): ImportedWebhook {
  return parseInput(importedWebhook, isListedEndpoint(row) ? asWebhookRow(row) : row, 'webhook');
}

/** What a row in Svix's shape only implies, and so must not change in a webhook that already has the row's id. */
function keptFromSvix(
  before: Endpoint,
  { svix_id, external_id }: ImportedWebhook,
  row: object,
): Partial<ImportedWebhook> {
  const isSame = svix_id === before.id || svix_id === before.svixId;
  return {
    ...(isSame && { svix_id: undefined }),
    ...(isSame && !('format' in row) && { format: undefined }),
    ...(svix_id === before.externalId && !external_id && { external_id: undefined }),
  };
}

/** A webhook that has no external id yet is known by its URL, or its receiver would get every event twice. */
async function findEarlier(
  db: EntityManager,
  tenant: string,
  { id, svix_id: svixId, external_id: externalId, destination, url }: ImportedWebhook,
  seen: Map<string, Endpoint>,
): Promise<Endpoint[]> {
  const same = typeof id === 'string' ? await db.findBy(Endpoint, { tenant, id }) : [];
  if (same.length > 0) return same;
  const fromSvix = svixId ? await findByAnyName(db, tenant, svixId) : undefined;
  if (fromSvix) return [fromSvix];
  // One that has another of Svix's ids is another endpoint, whatever else the two share.
  const candidates = { tenant, ...(svixId && { svixId: IsNull() }) };
  const named = externalId ? await db.findBy(Endpoint, { ...candidates, externalId }) : [];
  if (named.length > 0) return named;
  // Different destinations can have one address, as all pull webhooks do.
  if (destination) {
    if (externalId ?? svixId) return [];
    const message = 'is required with a destination, which has no URL to be known again by';
    throw Problem.inField('external_id', message);
  }
  if (url === undefined) return [];
  // Two are enough to tell that the URL is ambiguous.
  const atUrl = (where: FindOptionsWhere<Endpoint>): Promise<Endpoint[]> =>
    db.find(Endpoint, { where: { ...candidates, url, ...where }, take: 2 });
  if (externalId ?? svixId) return atUrl({ externalId: IsNull(), id: Not(Any([...seen.keys()])) });
  const unnamed = await atUrl({ externalId: IsNull() });
  return unnamed.length > 0 ? unnamed : atUrl({});
}

function knownBy(endpoint: Endpoint, { id, svix_id, external_id }: ImportedWebhook): string {
  if (id === endpoint.id) return 'id';
  if (svix_id && [endpoint.svixId, endpoint.id].includes(svix_id)) return 'svix_id';
  return external_id ? 'external_id' : 'url; give each an external_id';
}

function refusalOf(error: unknown): ImportResult {
  if (!(error instanceof Problem)) throw error;
  const { detail, errors } = error.toDocument();
  return { result: 'refused', id: null, detail, errors };
}
