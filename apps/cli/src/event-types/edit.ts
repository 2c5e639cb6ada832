import { HooklineError, type Schemas } from '#sdk';
import type { Context } from '../client/connection.js';
import { textOr } from '../input/read-input.js';
import { confirm, type ConfirmOptions } from '../terminal/confirm.js';
import { printResult } from '../terminal/output.js';
import { details } from '../terminal/table.js';
import { paragraphs, section } from '../terminal/words.js';

interface SetOptions {
  description?: string;
  visibility?: Schemas['EventType']['visibility'];
  archived?: boolean;
  deprecated?: boolean;
  group?: string;
  schema?: string;
  example?: string;
}

export async function showEventType(
  context: Context,
  name: string,
  options: { apiVersion?: string },
): Promise<void> {
  const query = { api_version: options.apiVersion };
  const { data } = await context.api.get('/api/event-types/{name}', { path: { name }, query });
  printResult(context, data, describeEventType(data));
}

export async function findEventType(
  { api }: Context,
  name: string,
): Promise<Schemas['EventType'] | undefined> {
  try {
    return (await api.get('/api/event-types/{name}', { path: { name } })).data;
  } catch (error) {
    if (error instanceof HooklineError && error.status === 404 && !error.isUnreachable) return undefined;
    throw error;
  }
}

/** The API replaces a type whole, so what is not given is sent as it was read. */
export async function setEventType(context: Context, name: string, options: SetOptions): Promise<void> {
  const before = await findEventType(context, name);
  const { data } = await context.api.put('/api/event-types/{name}', {
    path: { name },
    body: {
      description: options.description ?? before?.description,
      visibility: options.visibility,
      archived: options.archived,
      deprecated: options.deprecated,
      group: options.group === '' ? null : options.group,
      schema_json: await textOr(options.schema, before?.schema_json),
      example_json: await textOr(options.example, before?.example_json),
    },
    ...(before ? { ifMatch: before.etag } : { ifNoneMatch: '*' }),
  });
  printResult(context, data, describeEventType(data));
}

export async function deleteEventType(
  context: Context,
  name: string,
  options: ConfirmOptions,
): Promise<void> {
  const path = { name };
  const { data } = await context.api.get('/api/event-types/{name}', { path });
  await confirm(options, `Delete ${name}, with its schema and versions? It can still be published.`);
  await context.api.delete('/api/event-types/{name}', { path, ifMatch: data.etag });
  printResult(context, { name, deleted: true }, `Deleted ${name}.`);
}

function describeEventType(type: Schemas['EventType']): string {
  return paragraphs(
    details({
      Type: type.name,
      Visibility: type.visibility,
      Group: type.group,
      Archived: type.archived ? 'yes' : null,
      Deprecated: type.deprecated ? 'yes' : null,
      'In version': type.api_version,
      Versions: Object.keys(type.versions ?? {}).join(', '),
    }),
    section('Description', type.description),
    section('Schema', type.schema_json),
    section('Unenforced schemas', type.unenforced_schemas_json),
    section('Example', type.example_json),
  );
}
