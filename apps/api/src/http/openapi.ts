import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import {
  DocumentBuilder,
  SwaggerModule,
  type OpenAPIObject,
  type OperationObject,
  type SchemaObject,
} from '@nestjs/swagger';
import { z } from 'zod';
import { VERSION } from '#core';
import { isSvixCall } from '../svix/errors.js';
import { OPERATION_IDS } from './operation-ids.js';
import { problemDocument } from './problem.js';
import { SchemaNames } from './schema-names.js';

/** For the few places where a decorator takes no zod schema. */
export function openApiSchemaOf(schema: z.ZodObject): SchemaObject {
  return z.toJSONSchema(z.object(schema.shape), { target: 'openapi-3.0', io: 'input' }) as SchemaObject;
}

/** A document of Hookline's own routes, or of Svix's. */
function documentOf(
  app: NestFastifyApplication,
  head: Omit<OpenAPIObject, 'paths'>,
  api: 'own' | 'svix',
): OpenAPIObject {
  const document = SwaggerModule.createDocument(app, head);
  const paths = Object.entries(document.paths).filter(([url]) => isSvixCall({ url }) === (api === 'svix'));
  return { ...document, paths: Object.fromEntries(paths) };
}

function headOf(title: string, description: string): Omit<OpenAPIObject, 'paths'> {
  return new DocumentBuilder()
    .setTitle(title)
    .setDescription(description)
    .setVersion(VERSION)
    .addBearerAuth({ type: 'http', scheme: 'bearer', bearerFormat: 'API key' })
    .build();
}

function describeSvix(app: NestFastifyApplication): OpenAPIObject {
  const description =
    "The operations of Svix's API that Hookline serves, and what they take. They respond as Svix does.";
  return documentOf(app, headOf("Svix's API in Hookline", description), 'svix');
}

function describeOwn(app: NestFastifyApplication): OpenAPIObject {
  const head = headOf(
    'Hookline',
    'Publish events, manage webhooks and tenants, and find and recover deliveries.',
  );
  const components = { ...head.components, schemas: { Problem: openApiSchemaOf(problemDocument) } };
  const document = documentOf(app, { ...head, components }, 'own');
  const names = new SchemaNames(document.components?.schemas ?? {});
  for (const [path, operations] of Object.entries(document.paths)) {
    for (const [method, operation] of Object.entries(operations as Record<string, OperationObject>)) {
      finish(
        operation,
        OPERATION_IDS[`${method.toUpperCase()} ${path}`] ?? operation.operationId ?? '',
        names,
      );
    }
  }
  return document;
}

function finish(operation: OperationObject, id: string, names: SchemaNames): void {
  operation.operationId = id;
  const { requestBody, responses } = operation;
  const request = jsonOf(requestBody);
  if (requestBody && request) {
    // No body at all counts as an empty object.
    Object.assign(requestBody, { required: (request.schema.required ?? request.schema.oneOf) !== undefined });
    request.schema = names.ofRequest(request.schema, id);
  }
  for (const response of Object.values(responses).map(jsonOf)) {
    if (response) response.schema = names.ofResponse(response.schema, id);
  }
}

function jsonOf(message: object = {}): { schema: SchemaObject } | undefined {
  return (message as { content?: Record<string, { schema: SchemaObject }> }).content?.['application/json'];
}

/** A document is made from the routes' own schemas, on the first request for it. All answers share its bytes. */
export function serveOpenApi(app: NestFastifyApplication): void {
  const documents = { '/api/openapi.json': describeOwn, '/api/v1/openapi.json': describeSvix };
  for (const [path, describe] of Object.entries(documents)) {
    let document: Buffer | undefined;
    app
      .getHttpAdapter()
      .getInstance()
      .get(path, (_request, reply) =>
        reply
          .type('application/json; charset=utf-8')
          .send((document ??= Buffer.from(JSON.stringify(describe(app))))),
      );
  }
}
