import { Get, Query } from '@nestjs/common';
import { Any, EntityManager, Raw, type FindOperator } from 'typeorm';
import { z } from 'zod';
import { LATEST_TIME, name } from '#core';
import { ApiKey, AuditEntry, keysNamed } from '#store';
import { period, text, timestamp } from '../http/fields.js';
import { containing, findPage, likePattern, listOf, pageQuery, type Page } from '../http/paging.js';
import { ApiController, Route } from '../http/routes.js';

const auditQuery = pageQuery.extend({
  tenant: name.optional(),
  key_id: name.optional().describe('What this key did.'),
  key: text(100)
    .trim()
    .optional()
    .describe("A key's id, or part of its name: what such keys did, and their creation and revocation."),
  user: text(200).trim().optional().describe("Part of a person's name or address: what they did."),
  action: name.optional(),
  target: text(600).optional(),
  ...period,
});

const auditView = z
  .object({
    at: timestamp,
    action: z.string(),
    key_id: z.string(),
    key_name: z.string(),
    user: z
      .string()
      .nullable()
      .describe("Who signed in, or a portal token's `user` until its tenant is erased."),
    address: z.string().nullable().describe("The caller's IP address, or that of a proxy between."),
    tenant: z.string().nullable(),
    target: z.string().nullable().describe('The ids in the path, or the id of what was made.'),
    target_name: z
      .string()
      .nullable()
      .describe('The name of the key that is the target, while that is stored.'),
    fields: z.array(z.string()).describe('The names of the fields that were given.'),
    status: z
      .int()
      .nullable()
      .describe("The answer's status. Null if the call has not ended, or its process died."),
  })
  .meta({ id: 'AuditEntry' });
type AuditView = z.infer<typeof auditView>;

@ApiController('audit', 'Access')
export class AuditController {
  constructor(private readonly db: EntityManager) {}

  @Get()
  @Route('List changes, replays and reads of payloads, newest first', {
    access: 'inspect',
    forSupport: 'shown',
    answer: listOf(auditView),
  })
  async list(@Query({ schema: auditQuery }) query: z.infer<typeof auditQuery>): Promise<Page<AuditView>> {
    const { tenant, key_id, key, user, action, target, since, until, ...page } = query;
    const at = (since ?? until) && during(since ?? new Date(0), until ?? new Date(LATEST_TIME));
    const keyName = key ? involving([key, ...(await keysNamed(this.db, likePattern(key)))]) : undefined;
    const where = {
      tenant,
      keyId: key_id,
      keyName,
      user: user ? containing(user) : undefined,
      action,
      target,
      at,
    };
    const { data, next_cursor } = await findPage(this.db, AuditEntry, { where, ...page }, (entry) => entry);
    const targets = await this.db.findBy(ApiKey, {
      id: Any(data.flatMap((entry) => targetIdOf(entry) ?? [])),
    });
    return { data: data.map((entry) => present(entry, targets)), next_cursor };
  }
}

function involving(keyIds: string[]): FindOperator<string> {
  const isMadeOrRevoked = `target = ANY (:keyIds) AND action IN ('key.create', 'key.revoke', 'portal_token.create', 'pull_key.create')`;
  const isPullKeyRevoked = `action = 'pull_key.revoke' AND split_part(target, '/', 2) = ANY (:keyIds)`;
  return Raw(() => `(key_id = ANY (:keyIds) OR (${isMadeOrRevoked}) OR (${isPullKeyRevoked}))`, {
    keyIds,
  }) as FindOperator<string>;
}

/** A pull key's revocation names its webhook first. */
function targetIdOf({ action, target }: Pick<AuditEntry, 'action' | 'target'>): string | undefined {
  return (action === 'pull_key.revoke' ? target?.split('/')[1] : target) ?? undefined;
}

/** A seq includes its time to within a minute, so the period also bounds the range of seqs to read. */
function during(since: Date, until: Date): FindOperator<Date> {
  const before = `SELECT seq FROM audit_log WHERE at < CAST(:since AS timestamptz) - interval '1 minute' ORDER BY at DESC LIMIT 1`;
  const after = `SELECT seq FROM audit_log WHERE at > CAST(:until AS timestamptz) + interval '1 minute' ORDER BY at LIMIT 1`;
  return Raw(
    (at) => `${at} >= :since AND ${at} < :until
      AND seq > coalesce((${before}), 0) AND seq < coalesce((${after}), ${Number.MAX_SAFE_INTEGER})`,
    { since, until },
  ) as FindOperator<Date>;
}

function present(
  { at, action, keyId, keyName, user, address, tenant, target, fields, status }: AuditEntry,
  keys: ApiKey[],
): AuditView {
  return {
    at: at.toISOString(),
    action,
    key_id: keyId,
    key_name: keyName,
    user,
    address,
    tenant,
    target,
    target_name: keys.find(({ id }) => id === targetIdOf({ action, target }))?.name ?? null,
    fields,
    status,
  };
}
