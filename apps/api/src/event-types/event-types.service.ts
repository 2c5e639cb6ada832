import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { EventContent, jsonMembers, parseJson, trimmed } from '#core';
import { EventSchema } from '#pipeline';
import { CATALOGUE, EventType, changeEndpoints, recordVisibility } from '#store';
import type { Caller } from '../access/caller.js';
import { checkStorable } from '../http/input.pipe.js';
import { findPage, type Page, type PageQuery } from '../http/paging.js';
import { Problem, found } from '../http/problem.js';
import { checkUnchanged } from '../http/round-trip.js';
import { presentEventType, type EventTypeFields, type EventTypeView } from './event-type.schemas.js';
import { findEventType, typesInSight } from './find-event-type.js';

const LONG_INTEGERS = /(?<![\d.])\d{16,}/g;

/** The catalogue. It describes types and can constrain them, but a type need not be in it to be published. */
@Injectable()
export class EventTypesService {
  constructor(private readonly db: EntityManager) {}

  /** `body` is what the fields were read from. */
  async put(
    caller: Caller,
    name: string,
    fields: EventTypeFields,
    body: Buffer = Buffer.alloc(0),
  ): Promise<EventTypeView> {
    checkUnchanged(fields, { name });
    const stored = await this.db.findOneBy(EventType, { name });
    const draft = {
      name,
      description: fields.description,
      schema: textOf('schema', fields, body, stored),
      example: textOf('example', fields, body, stored),
    };
    await this.check(draft);
    return this.change(caller, name, async (db, before) => {
      // A script that knows nothing of visibility must not publish a type by updating it.
      const row = { ...draft, visibility: fields.visibility ?? before?.visibility ?? 'public' };
      await saveEventType(db, row);
      return presentEventType(row);
    });
  }

  /** Refuses a type whose parts do not fit one another. */
  async check({ name, example, ...draft }: Pick<EventType, 'name' | 'schema' | 'example'>): Promise<void> {
    const schema = draft.schema === null ? undefined : new EventSchema(draft.schema);
    const fault = await schema?.fault();
    if (fault) throw Problem.inFields([{ field: 'schema', message: `cannot be used: ${fault}` }]);
    const violation =
      example && (await schema?.check(new EventContent(name, Buffer.from(`{"data":${example}}`)), ''));
    if (violation) {
      throw Problem.inFields([{ ...violation, field: violation.field.replace('data', 'example') }]);
    }
  }

  list(caller: Caller, page: PageQuery): Promise<Page<EventTypeView>> {
    const bytes = 'coalesce(octet_length(example), 0) + coalesce(octet_length(schema), 0)';
    return findPage(
      this.db,
      EventType,
      { where: typesInSight(caller.sight), bytes, ...page },
      presentEventType,
    );
  }

  async get(caller: Caller, name: string): Promise<EventTypeView> {
    return presentEventType(found(await findEventType(this.db, name, caller.sight), 'event type'));
  }

  async delete(caller: Caller, name: string): Promise<void> {
    await this.get(caller, name);
    await this.change(caller, name, (db, before) => {
      if (before?.visibility !== 'internal') return db.delete(EventType, { name });
      throw new Problem(
        409,
        'the type is internal, and one that is not in the catalogue is sent to tenants; if you mean that, make it public first',
      );
    });
  }

  private async change<Result>(
    caller: Caller,
    name: string,
    write: (db: EntityManager, before: EventType | null) => Promise<Result>,
  ): Promise<Result> {
    const [{ result }] = await changeEndpoints<[{ seq: number; result: Result }]>(this.db, async (db) => {
      const before = await db.findOneBy(EventType, { name });
      caller.preconditions.check('event type', before ? presentEventType(before).etag : undefined);
      return [{ ...CATALOGUE, result: await write(db, before) }];
    });
    return result;
  }
}

/** Call it within `changeEndpoints`. */
export async function saveEventType(
  db: EntityManager,
  row: Omit<EventType, 'seq' | 'versions'>,
): Promise<void> {
  await db.upsert(EventType, row, ['name']);
  await recordVisibility(db, row.name, row.visibility);
}

/** A field as JSON text, so that its numbers stay exact. It can be given as a value, as text or as both. */
function textOf(
  field: 'schema' | 'example',
  fields: EventTypeFields,
  body: Buffer,
  stored: EventType | null,
): string | null {
  const textField = `${field}_json` as const;
  const refuse = (message: string): never => {
    throw Problem.inFields([{ field: textField, message }]);
  };
  const given = fields[field] ?? undefined;
  const text = fields[textField] ?? undefined;
  if (text === undefined) return given === undefined ? null : writtenIn(body, field);

  const json = trimmed(Buffer.from(text));
  const value = parseJson(json);
  if (value === undefined) refuse('is not valid JSON');
  checkStorable(value, [textField], 'body');
  if (field === 'schema' && (typeof value !== 'object' || Array.isArray(value))) {
    refuse('must hold a JSON object');
  }
  if (field === 'schema' && fields.schema === null && text === stored?.schema) {
    refuse('keeps the schema, and schema removes it; leave out the one that you do not mean');
  }
  if (given === undefined || isDeepStrictEqual(given, value)) return value === null ? null : json.toString();

  // If the text equals the stored one, the caller edited the value, so the value wins. If only the text differs, it may
  // be an edit or the stale half of a repeated call, so it is refused.
  if (text !== stored?.[field]) refuse(`differs from ${field}; leave out the one that you did not change`);
  const edited = writtenIn(body, field);
  const rounded = text.match(LONG_INTEGERS)?.find((digits) => wasRounded(digits, edited ?? ''));
  if (rounded) {
    refuse(`has ${rounded}, which ${field} has rounded; make the change here, and leave ${field} out`);
  }
  return edited;
}

function wasRounded(digits: string, json: string): boolean {
  return !json.includes(digits) && json.includes(String(Number(digits)));
}

function writtenIn(body: Buffer, field: string): string | null {
  // The body may be an earlier answer sent back whole, with the fields inside `data`.
  const written = memberOf(body, field) ?? memberOf(memberOf(body, 'data') ?? body, field);
  return written?.toString() ?? null;
}

function memberOf(object: Buffer, field: string): Buffer | undefined {
  const json = trimmed(object);
  const member = jsonMembers(json)?.members.findLast(({ name }) => name === field);
  return member && json.subarray(member.start, member.end);
}
