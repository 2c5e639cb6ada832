import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { Endpoint, changeEndpoints } from '#store';
import type { Caller } from '../access/caller.js';
import { parseInput } from '../http/input.pipe.js';
import { Problem } from '../http/problem.js';
import {
  importedWebhook,
  type ImportResult,
  type ImportedWebhook,
  type WebhookImport,
} from './import.schemas.js';
import { WebhookWriter } from './webhook-writer.js';

class DryRun extends Error {}

/** Brings webhooks in from another sender. Each is known again by its id or `external_id`, or else by its URL. */
@Injectable()
export class Importer {
  constructor(
    private readonly db: EntityManager,
    private readonly writer: WebhookWriter,
  ) {}

  async import(caller: Caller, { webhooks, dry_run }: WebhookImport): Promise<ImportResult[]> {
    const results: ImportResult[] = [];
    await changeEndpoints(this.db, async (db) => {
      const seen = new Map<string, Endpoint>();
      for (const webhook of webhooks) {
        results.push(await this.importOne(db, caller, webhook, seen).catch(refusalOf));
      }
      // A dry run does the real work and undoes it, so the two cannot differ.
      if (dry_run) throw new DryRun();
      return results.flatMap(({ result, id }) => (result === 'unchanged' ? [] : (seen.get(id ?? '') ?? [])));
    }).catch((error: unknown) => {
      if (!(error instanceof DryRun)) throw error;
    });
    caller.subject = caller.key.tenant ?? undefined;
    return results.map((row) => (dry_run && row.result === 'created' ? { ...row, id: null } : row));
  }

  private async importOne(
    db: EntityManager,
    caller: Caller,
    given: unknown,
    seen: Map<string, Endpoint>,
  ): Promise<ImportResult> {
    const fields = parseInput(importedWebhook, given, 'webhook');
    const tenant = this.writer.tenantOf(caller, fields.tenant);
    const [before, another] = await findEarlier(db, tenant, fields, seen);
    if (another) {
      throw new Problem(
        409,
        'the tenant has several webhooks with this url; set an external_id on each, and give it here',
      );
    }
    if (!before || seen.has(before.id)) {
      const { secret } = fields;
      if (secret === undefined) throw Problem.inFields([{ field: 'secret', message: 'is required' }]);
      if (before) throw new Problem(409, `an earlier row has the same ${knownBy(before, fields)}`);
      const created = await this.writer.create(db, caller, { ...fields, secret });
      seen.set(created.id, created);
      return { result: 'created', id: created.id };
    }

    // Running an import again must not undo a rotation that the receiver has followed.
    const secret = (before.secretActivatesAt ?? before.nextSecret) ? undefined : fields.secret;
    const after = await this.writer.update(db, caller, before, { ...fields, secret });
    seen.set(after.id, after);
    return { result: after === before ? 'unchanged' : 'updated', id: after.id };
  }
}

/** A webhook that has no external id yet is known by its URL, or its receiver would get every event twice. */
async function findEarlier(
  db: EntityManager,
  tenant: string,
  { id, external_id: externalId, url }: ImportedWebhook,
  seen: Map<string, Endpoint>,
): Promise<Endpoint[]> {
  const same = typeof id === 'string' ? await db.findBy(Endpoint, { tenant, id }) : [];
  if (same.length > 0) return same;
  const named = externalId ? await db.findBy(Endpoint, { tenant, externalId }) : [];
  if (named.length > 0) return named;
  const atUrl = await db.findBy(Endpoint, { tenant, url });
  const unnamed = atUrl.filter((endpoint) => endpoint.externalId === null);
  if (externalId) return unnamed.filter((endpoint) => !seen.has(endpoint.id));
  return unnamed.length > 0 ? unnamed : atUrl;
}

function knownBy(endpoint: Endpoint, { id, external_id }: ImportedWebhook): string {
  if (id === endpoint.id) return 'id';
  return external_id ? 'external_id' : 'url; give each an external_id';
}

function refusalOf(error: unknown): ImportResult {
  if (!(error instanceof Problem)) throw error;
  const { detail, errors } = error.toDocument();
  return { result: 'refused', id: null, detail, errors };
}
