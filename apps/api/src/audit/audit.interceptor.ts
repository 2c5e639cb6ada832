import { Injectable, type CallHandler, type ExecutionContext, type NestInterceptor } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import type { FastifyReply } from 'fastify';
import { LRUCache } from 'lru-cache';
import { from, lastValueFrom, type Observable } from 'rxjs';
import { EntityManager } from 'typeorm';
import { MINUTE, jsonMembers } from '#core';
import { Log, reasonOf } from '#runtime';
import { AuditEntry } from '#store';
import type { CalledRequest } from '../access/caller.js';
import { Rules } from '../access/rules.js';
import { Problem } from '../http/problem.js';

const MOST_FIELDS = 50;

/** Writes the entry before the call is carried out, so that nothing is done without one, and its outcome after. */
@Injectable()
export class AuditInterceptor implements NestInterceptor {
  private readonly recent = new LRUCache<string, true>({ max: 10_000, ttl: MINUTE });

  constructor(
    private readonly db: EntityManager,
    private readonly reflector: Reflector,
    private readonly log: Log,
  ) {}

  intercept(context: ExecutionContext, next: CallHandler): Observable<unknown> {
    const { audit = '', isFrequent } = this.reflector.get(Rules, context.getHandler());
    const request = context.switchToHttp().getRequest<CalledRequest>();
    if (isFrequent) {
      const name = `${request.caller.key.id} ${audit}`;
      if (this.recent.has(name)) return next.handle();
      this.recent.set(name, true);
    }
    return from(this.carryOut(audit, request, context.switchToHttp().getResponse(), next));
  }

  private async carryOut(
    action: string,
    request: CalledRequest,
    reply: FastifyReply,
    next: CallHandler,
  ): Promise<unknown> {
    const { caller, ip: address, body } = request;
    const { id: keyId, name: keyName, tenant } = caller.key;
    const target = printable(Object.values(request.params as object).join('/')) || null;
    const entry = { keyId, keyName, address, action, tenant, target, fields: fieldsOf(body) };
    const { identifiers } = await this.db.insert(AuditEntry, entry);
    const complete = async (status: number, madeId?: string): Promise<void> => {
      await this.db
        .update(AuditEntry, identifiers, { status, tenant: caller.subject, target: target ?? madeId })
        .catch((error: unknown) =>
          this.log.warn({ reason: reasonOf(error) }, 'could not complete an audit entry'),
        );
    };

    try {
      const answer = (await lastValueFrom(next.handle())) as { data?: { id?: string } } | undefined;
      await complete(reply.statusCode, answer?.data?.id);
      return answer;
    } catch (error) {
      await complete(error instanceof Problem ? error.status : 500);
      throw error;
    }
  }
}

/** Only the names. A value could be a secret. */
function fieldsOf(body: unknown): string[] {
  const members = Buffer.isBuffer(body) ? (jsonMembers(body)?.members ?? []) : [];
  return members.slice(0, MOST_FIELDS).flatMap(({ name }) => /^[a-z_]{1,32}$/.exec(name) ?? []);
}

/** The path has not been checked yet. */
function printable(text: string): string {
  return text.slice(0, 600).replace(/[^ -~]/g, '?');
}
