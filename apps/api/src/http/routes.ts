import { STATUS_CODES } from 'node:http';
import { Controller, HttpCode, UseGuards, UseInterceptors, UsePipes, applyDecorators } from '@nestjs/common';
import { ApiBearerAuth, ApiExtension, ApiOperation, ApiResponse, ApiTags } from '@nestjs/swagger';
import type { z } from 'zod';
import { ACCESS, KeyGuard, Rules, type Rule } from '../access/key.guard.js';
import { AuditInterceptor } from '../audit/audit.interceptor.js';
import { InputPipe } from './input.pipe.js';

/** A controller under /api: behind a key, with its input checked, and answering errors with problems. */
export function ApiController(path: string, tag: string): ClassDecorator {
  return applyDecorators(
    Controller(`api/${path}`),
    UseGuards(KeyGuard),
    UsePipes(InputPipe),
    ApiTags(tag),
    ApiBearerAuth(),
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
}

/** What a route does, who may call it and what it answers, stated once for both Nest and the OpenAPI document. */
export function Route(summary: string, { status = 200, answer, ...rule }: RouteOptions): MethodDecorator {
  return applyDecorators(
    ApiOperation({ summary }),
    HttpCode(status),
    ApiResponse({ status, description: STATUS_CODES[status], standardSchema: answer }),
    Rules(rule),
    ApiExtension('x-access', ACCESS[rule.access]),
    ...(rule.audit ? [ApiExtension('x-audit', rule.audit), UseInterceptors(AuditInterceptor)] : []),
  );
}
