import { STATUS_CODES } from 'node:http';
import { Controller, HttpCode, UseInterceptors, UsePipes, applyDecorators } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import { ApiBearerAuth, ApiExtension, ApiOperation, ApiResponse, ApiTags } from '@nestjs/swagger';
import type { z } from 'zod';
import { ACCESS, Rules, type Rule } from '../access/rules.js';
import { TurnInterceptor } from '../access/turn.interceptor.js';
import { AuditInterceptor } from '../audit/audit.interceptor.js';
import { InputPipe } from './input.pipe.js';

/** A controller under /api: behind a key, in its tenant's turn, with its input checked, and answering errors with problems. */
export function ApiController(path: string, tag: string): ClassDecorator {
  return applyDecorators(
    Controller(`api/${path}`),
    UseInterceptors(TurnInterceptor),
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
    RouteConfig({ rule }),
    ApiExtension('x-access', ACCESS[rule.access]),
    ...(rule.audit ? [ApiExtension('x-audit', rule.audit), UseInterceptors(AuditInterceptor)] : []),
  );
}
