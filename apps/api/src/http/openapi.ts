import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { DocumentBuilder, SwaggerModule, type OpenAPIObject, type SchemaObject } from '@nestjs/swagger';
import { z } from 'zod';
import { VERSION } from '#core';
import { problemDocument } from './problem.js';

/** For the few places where a decorator takes no zod schema. */
export function openApiSchemaOf(schema: z.ZodObject): SchemaObject {
  return z.toJSONSchema(z.object(schema.shape), { target: 'openapi-3.0', io: 'input' }) as SchemaObject;
}

function describe(app: NestFastifyApplication): OpenAPIObject {
  const head = new DocumentBuilder()
    .setTitle('Hookline')
    .setDescription('Publish events, manage webhooks and tenants, and find and recover deliveries.')
    .setVersion(VERSION)
    .addBearerAuth({ type: 'http', scheme: 'bearer', bearerFormat: 'API key' })
    .build();
  const components = { ...head.components, schemas: { Problem: openApiSchemaOf(problemDocument) } };
  const document = SwaggerModule.createDocument(app, { ...head, components });
  for (const operation of Object.values(document.paths).flatMap((path) => [
    path.post,
    path.put,
    path.patch,
  ])) {
    if (operation?.requestBody && 'content' in operation.requestBody) {
      const schema = operation.requestBody.content['application/json']?.schema as SchemaObject | undefined;
      // No body at all counts as an empty object.
      operation.requestBody.required = (schema?.required ?? schema?.oneOf) !== undefined;
    }
  }
  return document;
}

/** The document is made from the routes' own schemas, on the first request for it. All answers share its bytes. */
export function serveOpenApi(app: NestFastifyApplication): void {
  let document: Buffer | undefined;
  app
    .getHttpAdapter()
    .getInstance()
    .get('/api/openapi.json', (_request, reply) =>
      reply
        .type('application/json; charset=utf-8')
        .send((document ??= Buffer.from(JSON.stringify(describe(app))))),
    );
}
