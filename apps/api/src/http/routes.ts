import { STATUS_CODES } from 'node:http';
import { Controller, HttpCode, UseInterceptors, UsePipes, applyDecorators } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import { ApiBearerAuth, ApiExtension, ApiHeader, ApiOperation, ApiResponse, ApiTags } from '@nestjs/swagger';
import type { z } from 'zod';
import { Rules, accessOf, isChange, type Rule } from '../access/rules.js';
import { TurnInterceptor } from '../access/turn.interceptor.js';
import { WithholdingInterceptor } from '../access/withholding.js';
import { AuditInterceptor } from '../audit/audit.interceptor.js';
import { EtagInterceptor } from './etags.js';
import { IdempotencyInterceptor } from './idempotency.js';
import { InputPipe } from './input.pipe.js';

/** Behind a key, in its tenant's turn, and with its input checked. */
const GUARDED = applyDecorators(UseInterceptors(TurnInterceptor), UsePipes(InputPipe), ApiBearerAuth());

/** A controller of Svix's API, under /api/v1. */
export function SvixController(path: string): ClassDecorator {
  return applyDecorators(Controller(`api/v1/${path}`), GUARDED);
}

/** A controller of Hookline's own API, under /api. */
export function ApiController(path: string, tag: string): ClassDecorator {
  return applyDecorators(
    Controller(`api/${path}`),
    GUARDED,
    ApiTags(tag),
    ApiResponse({
      status: 'default',
      description: 'What went wrong',
      content: { 'application/problem+json': { schema: { $ref: '#/components/schemas/Problem' } } },
    }),
  );
}

interface RouteOptions extends Rule {
  status?: number;
  answer?: z.ZodType;
  /** Its resource has an `etag`. The service behind such a change must check the caller's `preconditions`. */
  hasEtag?: true;
}

const header = (name: string, description: string): MethodDecorator =>
  ApiHeader({ name, description, required: false });

const ONCE = applyDecorators(
  header('Idempotency-Key', 'For a day, a repeat with this key gets the first answer and does nothing.'),
  UseInterceptors(IdempotencyInterceptor),
);

const CONDITIONAL = applyDecorators(
  header('If-Match', 'The `etag` that it must still have. Otherwise the answer is 412.'),
  header('If-None-Match', 'With `*`, the answer is 412 if it exists.'),
);

const ETAG_HEADER = { ETag: { description: 'The same as `etag`.', schema: { type: 'string' } } };

/** What a route does, who may call it and what it answers, stated once for both Nest and the OpenAPI document. */
export function Route(
  summary: string,
  { status = 200, answer, hasEtag, ...rule }: RouteOptions,
): MethodDecorator {
  const headers = hasEtag && answer && ETAG_HEADER;
  return applyDecorators(
    ApiOperation({ summary }),
    HttpCode(status),
    ApiResponse({ status, description: STATUS_CODES[status], standardSchema: answer, headers }),
    Rules(rule),
    RouteConfig({ rule }),
    ApiExtension('x-access', accessOf(rule)),
    // Each interceptor wraps those below it. So a repeated answer is withheld from as the first was, has its ETag,
    // and gets no second entry in the audit log.
    ...(typeof rule.forSupport === 'function'
      ? [UseInterceptors(new WithholdingInterceptor(rule.forSupport))]
      : []),
    ...(hasEtag ? [UseInterceptors(EtagInterceptor)] : []),
    // A creation has nothing yet to compare.
    ...(hasEtag && isChange(rule) && status !== 201 ? [CONDITIONAL] : []),
    ...(isChange(rule) ? [ONCE] : []),
    ...(rule.audit ? [ApiExtension('x-audit', rule.audit), UseInterceptors(AuditInterceptor)] : []),
  );
}
