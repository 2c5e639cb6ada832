import { buffer } from 'node:stream/consumers';
import { DocumentFault, readDocument, writeJson, type BodyKind } from '#core';
import type { Schemas } from '#sdk';
import type { Context } from '../client/connection.js';
import { UsageError } from '../client/exit-code.js';
import { chunksOf } from '../input/read-input.js';
import { printList, type ListOptions } from '../terminal/listing.js';
import { note, printResult } from '../terminal/output.js';
import { table } from '../terminal/table.js';
import { counted, paragraphs } from '../terminal/words.js';
import { writeDocument } from '../terminal/write-document.js';

interface OutputOptions {
  out?: string;
  apiVersion?: string;
}

export function listEventTypes(context: Context, options: ListOptions): Promise<void> {
  return printList(context, options, {
    of: 'event types',
    rows: (limit) => context.api.list('/api/event-types', { query: { limit } }),
    columns: {
      name: (type) => type.name,
      visibility: (type) => type.visibility,
      schema: (type) => (type.schema ? 'yes' : 'no'),
      description: (type) => type.description,
    },
  });
}

export async function importEventTypes(
  context: Context,
  file: string,
  { body, examples, dryRun }: { body: BodyKind; examples: boolean; dryRun?: boolean },
): Promise<void> {
  // YAML is read here, since the API takes far more of JSON.
  const document = await readDocument(await buffer(chunksOf(file))).catch((error: unknown) => {
    throw error instanceof DocumentFault ? new UsageError(`Cannot import ${file}: ${error.message}.`) : error;
  });
  const types = await context.api.importCatalogue(writeJson(document), {
    body,
    examples: examples ? 'take' : 'skip',
    dry_run: dryRun ? 'true' : 'false',
  });
  const changed = types.filter(({ result }) => result !== 'unchanged');
  const text = paragraphs(
    changed.length > 0 &&
      table(
        { name: (type) => type.name, result: (type) => type.result, visibility: (type) => type.visibility },
        changed,
      ),
    `${dryRun ? 'Would change' : 'Changed'} ${changed.length} of ${counted(types.length, 'event type')}.`,
  );
  printResult(context, types, text);
}

export async function exportEventTypes(
  { api, json }: Context,
  { out, apiVersion, format }: OutputOptions & { format?: 'json' | 'yaml' },
): Promise<void> {
  format ??= json || out?.endsWith('.json') ? 'json' : 'yaml';
  await writeDocument(await api.exportCatalogue({ format, api_version: apiVersion }), out);
}

export async function generateTypes(
  { api }: Context,
  { out, apiVersion, internal }: OutputOptions & { internal?: boolean },
): Promise<void> {
  const types: Schemas['EventType'][] = [];
  for await (const type of api.list('/api/event-types', { query: { limit: 250, api_version: apiVersion } })) {
    if (internal || type.visibility === 'public') types.push(type);
  }
  const { typeScriptOf } = await import('./typescript.js');
  const onUnknown = (name: string, reason: string): void =>
    note(`The data of ${name} is left unknown: ${reason}`);
  await writeDocument(await typeScriptOf(types, onUnknown), out);
}
