import { Injectable, type CallHandler, type ExecutionContext, type NestInterceptor } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import type { FastifyReply } from 'fastify';
import { from, lastValueFrom, type Observable } from 'rxjs';
import { CallQueue, type Place } from './call-queue.js';
import { onceEnded, type CalledRequest } from './caller.js';
import { Rules, takesTurn } from './rules.js';

/** An operator's backend may make all its tenants' calls with one key, so it may have all places but one. */
const OPERATORS_SHARE = 4;

/**
 * The calls at work in one process. Each uses one connection at a time, so most of the pool is left to ingest and
 * delivery. `Admission` has bounded how many of a tenant's calls can wait here.
 */
@Injectable()
export class QueryTurns extends CallQueue {
  constructor() {
    super({ total: 5, perTenant: 2, waitingPerTenant: Infinity, excessStatus: 429 });
  }
}

/** Checks a call's input and carries it out in its tenant's turn. */
@Injectable()
export class TurnInterceptor implements NestInterceptor {
  constructor(
    private readonly turns: QueryTurns,
    private readonly reflector: Reflector,
  ) {}

  intercept(context: ExecutionContext, next: CallHandler): Observable<unknown> {
    // A route that states no rule has had no key checked. It fails here, for everyone.
    if (!takesTurn(this.reflector.get(Rules, context.getHandler()))) return next.handle();
    const http = context.switchToHttp();
    return from(this.inTurn(http.getRequest(), http.getResponse(), next));
  }

  private async inTurn(request: CalledRequest, reply: FastifyReply, next: CallHandler): Promise<unknown> {
    let place = this.enter(request);
    request.caller.outOfTurn = async (work) => {
      place.leave();
      try {
        return await work();
      } finally {
        place = this.enter(request);
        await place.admitted;
      }
    };
    // Work that has begun goes on without its caller, and still holds a connection.
    onceEnded(reply, () => place.stopWaiting());
    try {
      await place.admitted;
      return await lastValueFrom(next.handle());
    } finally {
      place.leave();
    }
  }

  /** An operator's key has a line for each tenant that its URLs name, and one for the rest of its calls. */
  private enter({ caller: { key }, params, query }: CalledRequest): Place {
    if (key.tenant !== null) return this.turns.enter(JSON.stringify(key.tenant));
    const { tenant } = { ...(query as object), ...(params as object) } as { tenant?: unknown };
    const line = JSON.stringify([key.id, tenant]);
    return this.turns.enter(line, tenant === undefined ? { share: OPERATORS_SHARE } : {});
  }
}
