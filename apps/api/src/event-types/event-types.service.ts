import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { Settings, isVersion, type TypeVersion } from '#core';
import { CATALOGUE, EventType, changeEndpoints, recordVersionTransforms, recordVisibility } from '#store';
import type { Caller } from '../access/caller.js';
import { findPage, type Page } from '../http/paging.js';
import { Problem, found } from '../http/problem.js';
import { checkUnchanged } from '../http/round-trip.js';
import { tenantVersion } from '../versions/tenant-version.js';
import { TypeVersions, type VersionDraft } from '../versions/type-versions.js';
import { checkDescribed } from './check-described.js';
import {
  presentEventType,
  presentInVersion,
  type CatalogueQuery,
  type EventTypeFields,
  type EventTypeView,
  type TypeRow,
} from './event-type.schemas.js';
import { findEventType, typesInSight } from './find-event-type.js';
import { listingOf } from './listing.js';
import { describedIn } from './written-json.js';

/** SQL for the size of a type. */
export const TYPE_BYTES = `coalesce(octet_length(example), 0) + coalesce(octet_length(schema), 0)
  + coalesce(octet_length(unenforced_schemas), 0) + octet_length(versions::text)`;

/** The parts of a type that need no check, since no event or delivery depends on them. */
export type TypeNotes = Partial<Omit<TypeRow, 'name' | 'visibility' | 'schema' | 'example' | 'versions'>>;

const BLANK = {
  visibility: 'public',
  schema: null,
  example: null,
  versions: [],
  ...listingOf(null),
} satisfies Partial<TypeRow>;

/** The catalogue. It describes types and can constrain them, but a type need not be in it to be published. */
@Injectable()
export class EventTypesService {
  constructor(
    private readonly db: EntityManager,
    private readonly versions: TypeVersions,
    private readonly settings: Settings,
  ) {}

  /** `body` is what the fields were read from. */
  async put(
    caller: Caller,
    name: string,
    fields: EventTypeFields,
    body: Buffer = Buffer.alloc(0),
  ): Promise<EventTypeView> {
    checkUnchanged(fields, { name });
    if (fields.api_version) {
      const message =
        'shows that this is the type in one version, which cannot be saved; get it without api_version';
      throw Problem.inField('api_version', message);
    }
    const stored = await this.db.findOneBy(EventType, { name });
    const draft = { name, description: fields.description, ...describedIn(fields, body, stored) };
    const versions = await this.check(draft, this.versions.read(fields, body, stored?.versions ?? []));
    return this.change(caller, name, async (db, before) => {
      if (fields.versions === undefined) checkVersionsUnchanged(stored, before);
      // A script that knows nothing of visibility must not publish a type by updating it.
      const visibility = fields.visibility ?? before?.visibility ?? 'public';
      const row = { ...draft, ...listingOf(before, fields), versions, visibility };
      await saveEventType(db, row, before);
      return presentEventType(row);
    });
  }

  /** Adds a type or changes its notes, and keeps the rest. `notesFor` runs under the lock, and may throw. */
  annotate(
    caller: Caller,
    name: string,
    notesFor: (before: EventType | null) => TypeNotes,
  ): Promise<{ type: EventType; isNew: boolean }> {
    return this.change(caller, name, async (db, before) => {
      const notes = notesFor(before);
      if (before) await db.update(EventType, { name }, { ...notes, changedAt: new Date() });
      else await saveEventType(db, { ...BLANK, ...notes, name, description: notes.description ?? '' }, null);
      return { type: await db.findOneByOrFail(EventType, { name }), isNew: !before };
    });
  }

  /** Refuses a type whose parts do not fit one another. Gives its versions, with the examples that they make. */
  async check(
    draft: Pick<EventType, 'name' | 'schema' | 'example'>,
    versions: VersionDraft[],
  ): Promise<TypeVersion[]> {
    await checkDescribed(draft.name, draft);
    return this.versions.check(draft, versions);
  }

  async list(caller: Caller, { api_version, ...page }: CatalogueQuery): Promise<Page<EventTypeView>> {
    const present = await this.presenterFor(caller, api_version);
    const where = typesInSight(caller.sight);
    return findPage(this.db, EventType, { where, bytes: TYPE_BYTES, ...page }, present);
  }

  async get(caller: Caller, name: string, version?: string): Promise<EventTypeView> {
    const present = await this.presenterFor(caller, version);
    return present(found(await findEventType(this.db, name, caller.sight), 'event type'));
  }

  /** `check` runs under the lock, and may throw. */
  async delete(caller: Caller, name: string, check?: (type: EventType) => void): Promise<void> {
    await this.get(caller, name);
    await this.change(caller, name, async (db, before) => {
      if (before?.visibility === 'internal') {
        throw new Problem(
          409,
          'the type is internal, and one that is not in the catalogue is sent to tenants; if you mean that, make it public first',
        );
      }
      if (before) check?.(before);
      await db.delete(EventType, { name });
      await recordVersionTransforms(db, name, []);
    });
  }

  /** The version that a caller sees the types in, unless it asks for one. */
  async versionFor(caller: Caller): Promise<string | undefined> {
    return (await tenantVersion(this.db, caller.scope())) ?? this.settings.apiVersion;
  }

  /** A tenant always sees a type in one version, and so never its transforms. */
  private async presenterFor(
    caller: Caller,
    asked: string | undefined,
  ): Promise<(type: EventType) => EventTypeView> {
    if (!caller.isBound && asked === undefined) return presentEventType;
    const version = asked ?? (await this.versionFor(caller));
    return (type) => presentInVersion(type, isVersion(version) ? version : null);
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
  row: TypeRow,
  before: EventType | null,
): Promise<void> {
  await db.upsert(EventType, { ...row, changedAt: before && new Date() }, ['name']);
  await recordVisibility(db, row.name, row.visibility);
  await recordVersionTransforms(db, row.name, row.versions);
}

/** Versions are checked before the lock is taken, so a call that only keeps them could bring back older ones. */
function checkVersionsUnchanged(checked: EventType | null, latest: EventType | null): void {
  if (isDeepStrictEqual(checked?.versions ?? [], latest?.versions ?? [])) return;
  throw new Problem(409, "the type's versions were changed meanwhile; try again");
}
