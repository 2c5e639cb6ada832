import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { readJson } from '#core';
import { EventType } from '#store';
import type { Caller } from '../../access/caller.js';
import { EventTypesService, TYPE_BYTES, type TypeNotes } from '../../event-types/event-types.service.js';
import { findEventType, typesInSight } from '../../event-types/find-event-type.js';
import { listingOf } from '../../event-types/listing.js';
import { writtenMember } from '../../event-types/written-json.js';
import { Problem, found } from '../../http/problem.js';
import { findSvixPage } from '../paging.js';
import type { Upserted } from '../upsert.js';
import {
  SUMMARY,
  enforcedSchemasOf,
  eventTypeJson,
  schemasOf,
  type EventTypeIn,
  type EventTypePatch,
  type EventTypeQuery,
} from './event-type.schemas.js';

/** What a POST or a PUT gives the fields that it leaves out. */
const UNSET = { archived: false, deprecated: false, groupName: null, schemas: null };

/**
 * The catalogue, as Svix's event types. Svix checks no message against `schemas`, so they are stored apart from the
 * schema that Hookline enforces, and nothing here changes that one. Each `body` is the raw request body.
 */
@Injectable()
export class SvixEventTypes {
  constructor(
    private readonly db: EntityManager,
    private readonly types: EventTypesService,
  ) {}

  async list(caller: Caller, query: EventTypeQuery): Promise<string> {
    const { include_archived: withArchived, with_content: withContent, iterator, ...page } = query;
    const version = withContent ? await this.types.versionFor(caller) : undefined;
    const { data, ...rest } = await findSvixPage(
      this.db,
      EventType,
      {
        ...page,
        ...(withContent ? { bytes: TYPE_BYTES } : { select: SUMMARY }),
        iterator: iterator && { ...iterator, position: iterator.position.replace(/^\*/, '') },
        where: { ...typesInSight(caller.sight), ...(!withArchived && { isArchived: false }) },
        sortBy: 'name',
      },
      (type) => eventTypeJson(type, withContent ? schemasOf(type, version) : null),
    );
    // An iterator that starts with a minus means the previous page, so such a name is escaped with a star.
    const next = rest.iterator?.replace(/^-/, '*-') ?? null;
    return `{"data":[${data.join()}],${JSON.stringify({ ...rest, iterator: next }).slice(1)}`;
  }

  async get(caller: Caller, name: string): Promise<string> {
    const type = found(await findEventType(this.db, name, caller.sight), 'event type');
    return eventTypeJson(type, schemasOf(type, await this.types.versionFor(caller)));
  }

  /** It also brings back an archived type. */
  async create(caller: Caller, { name, ...fields }: EventTypeIn, body: Buffer): Promise<string> {
    caller.target = name;
    const { item } = await this.save(caller, name, (before) => {
      if (before && !before.isArchived) {
        const problem = new Problem(409, 'an event type with this name exists already');
        throw Object.assign(problem, { svixCode: 'event_type_exists' });
      }
      return notesOf({ ...UNSET, ...fields }, body, before);
    });
    return item;
  }

  put(caller: Caller, name: string, fields: EventTypePatch, body: Buffer): Promise<Upserted<string>> {
    return this.save(caller, name, (before) => notesOf({ ...UNSET, ...fields }, body, before));
  }

  async patch(caller: Caller, name: string, fields: EventTypePatch, body: Buffer): Promise<string> {
    const saved = await this.save(caller, name, (before) =>
      notesOf(fields, body, found(before, 'event type')),
    );
    return saved.item;
  }

  async delete(caller: Caller, name: string, expunge: boolean): Promise<void> {
    if (expunge) return this.types.delete(caller, name, checkExpungeable);
    await this.patch(caller, name, { archived: true }, Buffer.alloc(0));
  }

  private async save(
    caller: Caller,
    name: string,
    notesFor: (before: EventType | null) => TypeNotes,
  ): Promise<Upserted<string>> {
    const { type, isNew } = await this.types.annotate(caller, name, notesFor);
    return { item: eventTypeJson(type, schemasOf(type)), isNew };
  }
}

function notesOf(fields: EventTypePatch, body: Buffer, before: EventType | null): TypeNotes {
  const { description = before?.description, archived, deprecated, groupName: group, schemas } = fields;
  const unenforced_schemas_json = schemas && schemasToStore(String(writtenMember(body, 'schemas')), before);
  return { description, ...listingOf(before, { archived, deprecated, group, unenforced_schemas_json }) };
}

/** An enforced schema that was read and sent back is not stored again, since the copy would hide its later changes. */
function schemasToStore(given: string, before: EventType | null): string | null {
  const shown = before?.unenforcedSchemas === null && enforcedSchemasOf(before);
  return shown && isDeepStrictEqual(readJson(given), readJson(shown)) ? null : given;
}

/** A caller of Svix's API cannot see all of these, and so cannot mean to delete them. */
function checkExpungeable({ schema, example, versions }: EventType): void {
  if (schema === null && example === null && versions.length === 0) return;
  throw new Problem(
    409,
    "the type has an enforced schema, an example or versions; archive it, or delete it through Hookline's own API",
  );
}
