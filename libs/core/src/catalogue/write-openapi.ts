import type { Described } from '../event/versions.js';
import { spend, type Steps } from '../work/steps.js';
import { readJson, type Tree } from './document-text.js';
import { componentName, isPointer, isResource, schemasIn } from './schema-walk.js';

export interface DescribedType extends Described {
  name: string;
  description: string;
  isDeprecated?: boolean;
}

export interface DocumentVersion {
  /** The `api_version` of the bodies that are described. */
  apiVersion: string | undefined;
  /** Whether any type is in an older shape than its current one. */
  isOlder: boolean;
}

/** Marks a document as an export, which says exactly what each type has and lacks. */
export const EXPORT_MARK = 'x-hookline';

const STEPS_PER_CHARACTER = 5;

/** An OpenAPI 3.1 document with a webhook for each type. Its body is the envelope, and its `data` is a component. */
export function* openApiOf(types: DescribedType[], { apiVersion, isOlder }: DocumentVersion): Steps<Tree> {
  const webhooks: [string, Tree][] = [];
  const schemas: Tree = {};
  const names = new Set<string>();
  for (const type of types) {
    const component = componentName(type.name, names);
    const $ref = `#/components/schemas/${component}`;
    if (type.schema !== null) schemas[component] = movedTo($ref, readJson(type.schema));
    const body = bodyOf(type, type.schema === null ? {} : { $ref }, apiVersion);
    const post = {
      operationId: component,
      summary: type.name,
      description: type.description,
      ...(type.isDeprecated && { deprecated: true }),
      requestBody: { required: true, content: { 'application/json': body } },
      responses: { '2XX': { description: 'The event was received.' } },
    };
    webhooks.push([type.name, { post }]);
    if (spend(STEPS_PER_CHARACTER * (1000 + (type.schema ?? '').length + (type.example ?? '').length))) yield;
  }
  return {
    openapi: '3.1.0',
    info: { title: 'Webhooks', version: apiVersion ?? '1' },
    [EXPORT_MARK]: { shapes: isOlder ? 'older' : 'current' },
    webhooks: Object.fromEntries(webhooks),
    components: { schemas },
  };
}

function bodyOf({ name, example }: DescribedType, data: Tree, apiVersion: string | undefined): Tree {
  const schema = {
    type: 'object',
    required: ['id', 'type', 'created_at', 'data'],
    properties: {
      id: { type: 'string', description: 'The same on every attempt. Deduplicate by it.' },
      type: { type: 'string', const: name },
      api_version: { type: 'string' },
      created_at: { type: 'string', format: 'date-time' },
      test: { type: 'boolean', description: 'Present only in a test, whose data is made up.' },
      data,
    },
  };
  if (example === null) return { schema };
  const version = apiVersion === undefined ? {} : { api_version: apiVersion };
  const head = { id: 'evt_1', type: name, ...version, created_at: '2026-01-01T00:00:00.000Z' };
  return { schema, example: { ...head, data: readJson(example) } };
}

/** Changes a schema's pointers into itself, so that they hold at its place in the document. */
function movedTo(place: string, root: unknown): unknown {
  for (const schema of schemasIn(root, isResource)) {
    if (isPointer(schema.$ref)) schema.$ref = place + schema.$ref.slice(1);
  }
  return root;
}
