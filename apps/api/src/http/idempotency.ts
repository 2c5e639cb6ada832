import { createHmac } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { Injectable, type CallHandler, type ExecutionContext, type NestInterceptor } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { from, lastValueFrom, type Observable } from 'rxjs';
import { EntityManager } from 'typeorm';
import { SECOND, SecretBox } from '#core';
import { Log, reasonOf } from '#runtime';
import {
  CLAIM_SECONDS,
  claimCall,
  interruptCall,
  keepAnswer,
  releaseCall,
  renewCall,
  type CallClaim,
  type EarlierCall,
} from '#store';
import { bearerOf, type CalledRequest } from '../access/caller.js';
import { isSvixCall } from '../svix/errors.js';
import { Problem } from './problem.js';

const RENEWAL_MS = (CLAIM_SECONDS / 3) * SECOND;

const WHY_NO_ANSWER = {
  working: 'this request is already being carried out; try again shortly',
  interrupted:
    'an earlier try of this request was interrupted, and may have taken effect; check that before you ask anew',
  erased: 'this request has been carried out, and its answer has been erased since',
};

interface KeyedCall extends CallClaim {
  box: SecretBox;
}

export function idempotencyKeyIn(headers: IncomingHttpHeaders): string | undefined {
  const key = headers['idempotency-key']?.toString();
  // The IETF draft puts an Idempotency-Key in quotes, but most clients do not.
  const bare = key?.replace(/^"(.*)"$/, '$1');
  if (bare === '' || (bare?.length ?? 0) > 255) {
    throw Problem.inField('Idempotency-Key', 'must be 1 to 255 characters');
  }
  return bare;
}

/** Carries out a change once, however often it is repeated with its `Idempotency-Key`. */
@Injectable()
export class IdempotencyInterceptor implements NestInterceptor {
  constructor(
    private readonly db: EntityManager,
    private readonly log: Log,
  ) {}

  intercept(context: ExecutionContext, next: CallHandler): Observable<unknown> {
    const http = context.switchToHttp();
    const request = http.getRequest<CalledRequest>();
    const key = idempotencyKeyIn(request.headers);
    if (key === undefined) return next.handle();
    return from(this.once(keyedCallOf(request, key), request, http.getResponse(), next));
  }

  private async once(
    call: KeyedCall,
    { caller, params }: CalledRequest,
    reply: FastifyReply,
    next: CallHandler,
  ): Promise<unknown> {
    const earlier = await claimCall(this.db, call);
    if (earlier) return answerAgain(call, earlier, reply);

    const renewals = setInterval(() => void this.tryToStore(() => renewCall(this.db, call.id)), RENEWAL_MS);
    try {
      const answer = (await lastValueFrom(next.handle())) as { event_id?: string } | undefined;
      await this.tryToStore(() =>
        keepAnswer(this.db, call, {
          answer: call.box.seal(JSON.stringify({ answer, status: reply.statusCode }), 'answer'),
          tenant: caller.subject,
          eventId: (params as { eventId?: string }).eventId ?? answer?.event_id ?? caller.madeEventId,
        }),
      );
      return answer;
    } catch (error) {
      await this.tryToStore(() => (error instanceof Problem ? releaseCall : interruptCall)(this.db, call.id));
      throw error;
    } finally {
      clearInterval(renewals);
    }
  }

  /** If this fails, the caller still gets its answer. The claim runs out, and a repeat is told so. */
  private async tryToStore(write: () => Promise<void>): Promise<void> {
    try {
      await write();
    } catch (error) {
      this.log.warn(
        { reason: reasonOf(error) },
        'could not store the state of a call with an Idempotency-Key',
      );
    }
  }
}

/**
 * Everything is derived from the caller's API key, which Postgres does not hold. So no other key finds or decrypts
 * the answer, and a rotation of HOOKLINE_ENCRYPTION_KEY does not concern it.
 */
function keyedCallOf({ method, url, headers, body, caller }: CalledRequest, key: string): KeyedCall {
  const derive = (purpose: string, content: Buffer = Buffer.alloc(0)): Buffer =>
    createHmac('sha256', bearerOf(headers)).update(`${key}\n${purpose}\n`).update(content).digest();
  const asked = JSON.stringify([method, url, headers['if-match'], headers['if-none-match']]);
  return {
    // Svix's callers may use one key for several paths.
    id: derive(isSvixCall({ url }) ? `id ${url}` : 'id'),
    request: derive(asked, body as Buffer | undefined),
    owner: caller.key.tenant,
    box: new SecretBox(derive('answer').toString('hex')),
  };
}

function answerAgain({ request, box }: KeyedCall, earlier: EarlierCall, reply: FastifyReply): unknown {
  if (!earlier.request.equals(request)) {
    throw Problem.inField('Idempotency-Key', 'was used for another request', 422);
  }
  if (earlier.state === 'working') reply.header('Retry-After', '1');
  if (earlier.state !== 'answered') throw new Problem(409, WHY_NO_ANSWER[earlier.state]);
  const json = box.open(earlier.answer, 'answer');
  if (json === undefined) throw new Error('a kept answer cannot be decrypted');
  const { answer, status = reply.statusCode } = JSON.parse(json) as { answer?: unknown; status?: number };
  reply.status(status).header('Idempotent-Replayed', 'true');
  return answer;
}
