import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { Any, EntityManager } from 'typeorm';
import { z } from 'zod';
import {
  DocumentFault,
  MAX_EVENT_BYTES,
  WebhooksDocument,
  inTurn,
  isTree,
  readDocument,
  readJson,
  writeJson,
  type FieldProblem,
  type ImportedType,
} from '#core';
import { CATALOGUE, EventType, changeEndpoints } from '#store';
import { checkStorable, parseInput } from '../http/input.pipe.js';
import { Problem } from '../http/problem.js';
import type { ImportQuery, ImportedTypeView } from './catalogue.schemas.js';
import { eventTypeFields, typePath, type TypeRow } from './event-type.schemas.js';
import { EventTypesService, saveEventType } from './event-types.service.js';
import { listingOf } from './listing.js';

/** Reading YAML cannot pause, and holds up the process for about a second for each MiB. */
const MOST_YAML_BYTES = 1024 * 1024;
const MOST_WEBHOOKS = 1000;
/** Each type gets its own copy of the components that it uses. */
const MOST_BYTES_STORED = 64 * 1024 * 1024;
const MOST_PROBLEMS_NAMED = 20;

const naming = z.object({ name: typePath.shape.name, description: eventTypeFields.shape.description });

interface Change {
  before: EventType | null;
  after: TypeRow;
  result: ImportedTypeView['result'];
}

/** An import adds and updates. It removes nothing, and makes no type public. */
@Injectable()
export class CatalogueImporter {
  constructor(
    private readonly db: EntityManager,
    private readonly types: EventTypesService,
  ) {}

  async import(bytes: Buffer, query: ImportQuery): Promise<ImportedTypeView[]> {
    const changes = await this.plan(await documentIn(bytes), query);
    const writes = changes.filter(({ result }) => result !== 'unchanged');
    if (query.dry_run === 'false' && writes.length > 0) await this.write(writes);
    return changes.map(({ after: { name, visibility }, result }) => ({ name, result, visibility }));
  }

  private async plan(document: WebhooksDocument, { body, examples }: ImportQuery): Promise<Change[]> {
    const changes = new Map<string, Change>();
    const problems: FieldProblem[] = [];
    let bytes = 0;
    for (const key of document.keys) {
      try {
        const type = await inTurn('', () => document.typeAt(key, body));
        if (changes.has(type.name)) throw new DocumentFault(`is the second webhook of the type ${type.name}`);
        const change = await this.changeFor(examples === 'take' ? type : { ...type, example: undefined });
        changes.set(type.name, change);
        bytes += sizeOf(change.after);
      } catch (error) {
        problems.push(...problemsOf(error, `webhooks.${key.slice(0, 255)}`));
      }
      if (problems.length >= MOST_PROBLEMS_NAMED) break;
      if (bytes > MOST_BYTES_STORED) {
        throw new Problem(413, 'the types take over 64 MiB; import them in parts');
      }
    }
    if (problems.length > 0) throw Problem.inFields(problems);
    return [...changes.values()];
  }

  private async changeFor({ name, description, schema, example, isInternal }: ImportedType): Promise<Change> {
    // The rest holds marked numbers, so it is checked as it will be stored.
    checkStorable({ name, description }, [], 'body');
    parseInput(naming, { name, description }, 'body');
    if (schema !== undefined && !isTree(schema)) {
      throw new DocumentFault('has a schema that is not an object');
    }
    const before = await this.db.findOneBy(EventType, { name });
    const after: TypeRow = {
      name,
      description: description ?? before?.description ?? '',
      visibility: isInternal ? 'internal' : (before?.visibility ?? 'public'),
      schema: textOf('schema', schema, before),
      example: textOf('example', example, before),
      versions: before?.versions ?? [],
      ...listingOf(before),
    };
    if (before && isSame(before, after)) return { before, after, result: 'unchanged' };
    if (sizeOf(after) > MAX_EVENT_BYTES) throw new DocumentFault('has over 1 MiB of schema and example');
    after.versions = await this.types.check(after, after.versions);
    return { before, after, result: before ? 'updated' : 'created' };
  }

  private async write(changes: Change[]): Promise<void> {
    await changeEndpoints(this.db, async (db) => {
      const stored = await db.findBy(EventType, { name: Any(changes.map(({ after }) => after.name)) });
      for (const { before, after } of changes) {
        if (!isDeepStrictEqual(stored.find(({ name }) => name === after.name) ?? null, before)) {
          throw new Problem(
            409,
            `${after.name} was changed during the import, so nothing was imported; try again`,
          );
        }
        await saveEventType(db, after, before);
      }
      return [CATALOGUE];
    });
  }
}

async function documentIn(bytes: Buffer): Promise<WebhooksDocument> {
  try {
    const document = new WebhooksDocument(await readDocument(bytes, MOST_YAML_BYTES));
    if (document.keys.length > MOST_WEBHOOKS) {
      throw new DocumentFault(`it has over ${MOST_WEBHOOKS} webhooks`);
    }
    return document;
  } catch (error) {
    const reason =
      error instanceof RangeError ? 'it nests too deep' : error instanceof DocumentFault && error.message;
    throw reason ? new Problem(400, `the document cannot be imported: ${reason}`) : error;
  }
}

/** The stored text stays if the document says nothing else, however it is laid out. */
function textOf(field: 'schema' | 'example', value: unknown, before: EventType | null): string | null {
  const stored = before?.[field] ?? null;
  if (value === undefined || value === null) return stored;
  if (stored !== null && isDeepStrictEqual(readJson(stored), readJson(writeJson(value)))) return stored;
  const text = writeJson(value);
  checkStorable(JSON.parse(text), [field], 'body');
  return text;
}

function isSame(one: TypeRow, other: TypeRow): boolean {
  return (['description', 'visibility', 'schema', 'example'] as const).every(
    (field) => one[field] === other[field],
  );
}

function sizeOf({ schema, example }: TypeRow): number {
  return Buffer.byteLength(schema ?? '') + Buffer.byteLength(example ?? '');
}

function problemsOf(error: unknown, webhook: string): FieldProblem[] {
  if (error instanceof DocumentFault) return [{ field: webhook, message: error.message }];
  if (error instanceof RangeError) return [{ field: webhook, message: 'nests too deep' }];
  if (!(error instanceof Problem) || error.errors.length === 0) throw error;
  return error.errors.map(({ field, message }) => ({ field: `${webhook}.${field}`, message }));
}
