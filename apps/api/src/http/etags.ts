// A resource's `etag` lets a change say which version it was made for.
import { hash } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import type { CallHandler, ExecutionContext, NestInterceptor } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { tap, type Observable } from 'rxjs';
import { z } from 'zod';
import { Problem } from './problem.js';

export const etag = z.string().describe('Changes when its settings do. Give it as `If-Match`.');

export function etagOf(settings: unknown): string {
  return `"${hash('sha256', JSON.stringify(settings)).slice(0, 24)}"`;
}

/** What a request's `If-Match` and `If-None-Match` ask of the resource that it changes. */
export class Preconditions {
  constructor(private readonly headers: IncomingHttpHeaders) {}

  /** Call it under the lock that the write takes. `current` is undefined if the resource does not exist. */
  check(kind: string, current: string | undefined): void {
    const { 'if-match': wanted, 'if-none-match': unwanted } = this.headers;
    if (wanted !== undefined && !isListed(current, wanted)) {
      throw new Problem(412, `the ${kind} has been ${current ? 'changed' : 'deleted'} since it was read`);
    }
    if (unwanted !== undefined && isListed(current, unwanted)) {
      throw new Problem(412, `the ${kind} exists already`);
    }
  }
}

/** A proxy that compresses marks a tag as weak, and a shell takes its quotes. Neither changes what it stands for. */
function isListed(current: string | undefined, list: string): boolean {
  const bare = (tag: string): string => tag.trim().replace(/^W\/|"/g, '');
  return current !== undefined && list.split(',').some((tag) => ['*', bare(current)].includes(bare(tag)));
}

/** Repeats a resource's `etag` as a header. */
export class EtagInterceptor implements NestInterceptor {
  intercept(
    context: ExecutionContext,
    next: CallHandler<{ data?: { etag?: string } } | undefined>,
  ): Observable<unknown> {
    const reply = context.switchToHttp().getResponse<FastifyReply>();
    return next.handle().pipe(
      tap((answer) => {
        // A tag leaves out what changes by itself, so no cache may take it to mean that the answer is the same.
        if (answer?.data?.etag) reply.headers({ ETag: answer.data.etag, 'Cache-Control': 'no-store' });
      }),
    );
  }
}
