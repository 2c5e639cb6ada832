import { STATUS_CODES } from 'node:http';
import { Catch, HttpException, type ArgumentsHost, type ExceptionFilter } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { describeProblems, type FieldProblem } from '#core';
import { Log, reasonOf } from '#runtime';
import { isUnavailable } from '#store';
import { isSvixCall, svixErrorOf } from '../svix/errors.js';

/** For the problems that a program can act on. A code is never renamed or given another meaning. */
const PROBLEM_CODES = ['invalid_fields', 'webhook_disabled'] as const;

export const problemDocument = z
  .object({
    type: z.string(),
    title: z.string(),
    status: z.int(),
    detail: z.string(),
    code: z.enum(PROBLEM_CODES).optional().describe('Unlike `detail`, it stays the same between versions.'),
    webhook_id: z.string().optional().describe('With `webhook_disabled`, the webhook to enable.'),
    errors: z.array(z.object({ field: z.string(), message: z.string() })).optional(),
  })
  .meta({ id: 'Problem', description: 'An RFC 9457 problem document. `errors` names the fields at fault.' });

type ProblemDocument = z.infer<typeof problemDocument>;
type Cause = Pick<ProblemDocument, 'code' | 'webhook_id'>;

/**
 * Throw one to answer with it. The console shows its words to customers, so they say "endpoint", and name no method,
 * field or setting. A field at fault goes in `errors`, where the console gives it the screen's name.
 */
export class Problem extends Error {
  /** Sent with a 429 or a 503. */
  retryAfterSeconds = 1;
  private members: Cause = {};

  constructor(
    readonly status: number,
    detail: string,
    readonly errors: FieldProblem[] = [],
  ) {
    // Nothing reads its stack, and collecting one would be much of the cost of a refusal.
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    super(detail);
    Error.stackTraceLimit = stackTraceLimit;
  }

  static inFields(errors: FieldProblem[], status = 400): Problem {
    return new Problem(status, describeProblems(errors), errors).because({ code: 'invalid_fields' });
  }

  static inField(field: string, message: string, status = 400): Problem {
    return Problem.inFields([{ field, message }], status);
  }

  because(cause: Cause): this {
    this.members = cause;
    return this;
  }

  retryAfter(seconds: number): this {
    this.retryAfterSeconds = Math.max(Math.ceil(seconds), 1);
    return this;
  }

  toDocument(): ProblemDocument {
    const { status, message: detail, errors } = this;
    const title = STATUS_CODES[status] ?? 'Error';
    return {
      type: 'about:blank',
      title,
      status,
      detail,
      ...this.members,
      errors: errors.length > 0 ? errors : undefined,
    };
  }
}

/** Answers 404 if the thing is not there. */
export function found<Thing>(thing: Thing | null | undefined, kind: string): Thing {
  if (thing === null || thing === undefined) throw new Problem(404, `there is no such ${kind}`);
  return thing;
}

export function sendProblem(reply: FastifyReply, problem: Problem): void {
  if (problem.status === 401) reply.header('WWW-Authenticate', 'Bearer');
  if (problem.status === 503 || problem.status === 429) {
    reply.header('Retry-After', String(problem.retryAfterSeconds));
  }
  if (isSvixCall(reply.request)) {
    const { status, body } = svixErrorOf(problem, reply.request);
    return void reply.status(status).type('application/json').send(body);
  }
  void reply.status(problem.status).type('application/problem+json').send(problem.toDocument());
}

/** Answers every error with a problem document, or as Svix does under its paths. */
@Catch()
export class ProblemFilter implements ExceptionFilter {
  constructor(private readonly log: Log) {}

  catch(error: unknown, host: ArgumentsHost): void {
    sendProblem(host.switchToHttp().getResponse(), this.problemOf(error));
  }

  private problemOf(error: unknown): Problem {
    if (error instanceof Problem) return error;
    const status =
      error instanceof HttpException ? error.getStatus() : (error as { statusCode?: number }).statusCode;
    // Nest's own message repeats the URL, which can hold a key.
    if (status === 404) return new Problem(404, 'there is no such route');
    if (status === 413) {
      return new Problem(
        413,
        'the body is over the limit of 1 MiB, or 8 MiB for a batch, or 64 KiB for receipts',
      );
    }
    if (status && status < 500) return new Problem(status, reasonOf(error));
    if (isUnavailable(error)) return new Problem(503, 'Postgres is unavailable; try again');
    this.log.error({ stack: error instanceof Error ? error.stack : reasonOf(error) }, 'a request failed');
    return new Problem(500, "the request failed; Hookline's log has the cause");
  }
}
