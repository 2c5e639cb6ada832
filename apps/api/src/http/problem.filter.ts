import { Catch, HttpException, type ArgumentsHost, type ExceptionFilter } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { Log, reasonOf } from '#runtime';
import { isUnavailable } from '#store';
import { Problem } from './problem.js';

export function sendProblem(reply: FastifyReply, problem: Problem): void {
  if (problem.status === 401) reply.header('WWW-Authenticate', 'Bearer');
  if (problem.status === 503 || problem.status === 429) reply.header('Retry-After', '1');
  void reply.status(problem.status).type('application/problem+json').send(problem.toDocument());
}

/** Answers every error with a problem document. */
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
    if (status === 413) return new Problem(413, 'the body is over the limit of 1 MiB, or 8 MiB for a batch');
    if (status && status < 500) return new Problem(status, reasonOf(error));
    if (isUnavailable(error)) return new Problem(503, 'Postgres is unavailable; try again');
    this.log.error({ stack: error instanceof Error ? error.stack : reasonOf(error) }, 'a request failed');
    return new Problem(500, "the request failed; Hookline's log has the cause");
  }
}
