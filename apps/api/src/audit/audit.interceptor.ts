import { Injectable, type CallHandler, type ExecutionContext, type NestInterceptor } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import type { FastifyReply } from 'fastify';
import { LRUCache } from 'lru-cache';
import { from, lastValueFrom, type Observable } from 'rxjs';
import { EntityManager } from 'typeorm';
import { HOUR, MINUTE, Settings, jsonMembers } from '#core';
import { Log, reasonOf } from '#runtime';
import { AuditEntry } from '#store';
import { CallRates } from '../access/call-rates.js';
import type { CalledRequest } from '../access/caller.js';
import { Rules, type Rule } from '../access/rules.js';
import { Problem } from '../http/problem.js';

/** A token works for a second after its tenant is erased, and must not put the name back. */
const STORED_USER = '(SELECT "user" FROM api_keys WHERE id = :keyId FOR SHARE)';

type AuditedCall = Pick<CalledRequest, 'caller' | 'ip' | 'params' | 'body'>;

/** A row of the audit log. Frequent calls share one, which records a failure only until one of them succeeds. */
interface Entry {
  seq: Promise<number>;
  outcome?: 'failed' | 'succeeded';
  completed?: Promise<unknown>;
}

/** Writes the entry before the call is carried out, so that nothing is done without one, and its outcome after. */
@Injectable()
export class AuditInterceptor implements NestInterceptor {
  private readonly shared = new LRUCache<string, Entry>({ max: 10_000, ttl: MINUTE });

  constructor(
    private readonly db: EntityManager,
    private readonly reflector: Reflector,
    private readonly rates: CallRates,
    private readonly settings: Settings,
    private readonly log: Log,
  ) {}

  intercept(context: ExecutionContext, next: CallHandler): Observable<unknown> {
    const rule = this.reflector.get(Rules, context.getHandler());
    const request = context.switchToHttp().getRequest<CalledRequest>();
    const entry = rule.isFrequent ? this.sharedEntry(rule, request) : { seq: this.write(rule, request) };
    if (entry.outcome === 'succeeded') return next.handle();
    const reply = context.switchToHttp().getResponse<FastifyReply>();
    return from(this.carryOut(entry, request, reply, () => lastValueFrom(next.handle())));
  }

  /** For something that a call makes along the way, which gets an entry of its own. */
  recordCreation<Made>(rule: Rule, request: AuditedCall, make: () => Promise<Made>): Promise<Made> {
    return this.carryOut({ seq: this.write(rule, request) }, request, { statusCode: 201 }, make);
  }

  private sharedEntry(rule: Rule, request: AuditedCall): Entry {
    const name = `${request.caller.key.id} ${rule.audit} ${this.targetOf(rule, request)}`;
    const known = this.shared.get(name);
    if (known) return known;
    const entry = { seq: this.write(rule, request) };
    // A consumer polls all day, and its entries count against its tenant's allowance.
    this.shared.set(name, entry, { ttl: rule.access === 'pull' ? HOUR : MINUTE });
    entry.seq.catch(() => this.shared.delete(name));
    return entry;
  }

  /** A key's publishes share one entry, whichever tenants they are for. */
  private targetOf({ access }: Rule, { params }: AuditedCall): string | null {
    return access === 'publish' ? null : targetOf(params as object, this.settings.adminKey);
  }

  private async write(rule: Rule, request: AuditedCall): Promise<number> {
    const { audit: action, access } = rule;
    const { caller, ip: address, body } = request;
    const { id: keyId, name: keyName, role, user, tenant } = caller.key;
    if (tenant !== null && access !== 'publish') await this.rates.countAuditedCall(tenant);
    const target = this.targetOf(rule, request);
    const row = { keyId, keyName, user, address, action, tenant, target, fields: fieldsOf(body) };
    const { identifiers } = await this.db
      .createQueryBuilder()
      .insert()
      .into(AuditEntry)
      .values(role === 'portal' && user ? { ...row, user: () => STORED_USER } : row)
      .setParameters({ keyId })
      .execute();
    return Number(identifiers[0]?.seq);
  }

  private async carryOut<Answer>(
    entry: Entry,
    { caller, params }: AuditedCall,
    reply: Pick<FastifyReply, 'statusCode'>,
    work: () => Promise<Answer>,
  ): Promise<Answer> {
    await entry.seq;
    try {
      const answer = await work();
      const status = reply.statusCode;
      const isAboutWhatWasMade = status === 201 || Object.keys(params as object).length === 0;
      const target = caller.target ?? (isAboutWhatWasMade ? idIn(answer) : undefined);
      await this.complete(entry, 'succeeded', { status, tenant: caller.subject, target });
      return answer;
    } catch (error) {
      const status = error instanceof Problem ? error.status : 500;
      await this.complete(entry, 'failed', { status, tenant: caller.subject });
      throw error;
    }
  }

  private async complete(entry: Entry, outcome: Entry['outcome'], facts: Partial<AuditEntry>): Promise<void> {
    if (entry.outcome === 'succeeded' || entry.outcome === outcome) return;
    entry.outcome = outcome;
    entry.completed = Promise.all([entry.seq, entry.completed])
      .then(([seq]) => this.db.update(AuditEntry, { seq }, facts))
      .catch((error: unknown) =>
        this.log.warn({ reason: reasonOf(error) }, 'could not complete an audit entry'),
      );
    await entry.completed;
  }
}

/** Hookline's own API has the resource inside `data`, and Svix's has it bare. */
function idIn(answer: unknown): string | undefined {
  const { data, id } = (answer ?? {}) as { data?: { id?: string }; id?: string };
  return data?.id ?? id;
}

const MOST_FIELDS = 50;
const LONGEST_TARGET = 600;
const CREDENTIAL = /hl[kps]_[\da-f]{48}|wh(sec|sk)_[\w+/=-]+/g;

/** The names of the body's fields, for the audit log. Values are left out, since one could be a secret. */
function fieldsOf(body: unknown): string[] {
  const members = Buffer.isBuffer(body) ? (jsonMembers(body)?.members ?? []) : [];
  return members
    .slice(0, MOST_FIELDS)
    .flatMap(({ name }) => /^[a-z_]{1,32}$|^[a-z]{1,12}(?:[A-Z][a-z]{1,11}){1,2}$/.exec(name) ?? []);
}

/** The ids in the path, with credentials masked, since a caller may give a key itself in place of its id. */
function targetOf(params: object, adminKey: string): string | null {
  const ids = Object.values(params)
    .join('/')
    .replaceAll(adminKey, '[secret]')
    .replace(CREDENTIAL, '[secret]');
  return ids.slice(0, LONGEST_TARGET).replace(/[^ -~]/g, '?') || null;
}
