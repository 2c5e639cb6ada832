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
} from './event-type.schemas.js';
import { findEventType, typesInSight } from './find-event-type.js';
import { describedIn } from './written-json.js';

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
      throw Problem.inFields([{ field: 'api_version', message }]);
    }
    const stored = await this.db.findOneBy(EventType, { name });
    const draft = { name, description: fields.description, ...describedIn(fields, body, stored) };
    const versions = await this.check(draft, this.versions.read(fields, body, stored?.versions ?? []));
    return this.change(caller, name, async (db, before) => {
      if (fields.versions === undefined) checkVersionsUnchanged(stored, before);
      // A script that knows nothing of visibility must not publish a type by updating it.
      const row = { ...draft, versions, visibility: fields.visibility ?? before?.visibility ?? 'public' };
      await saveEventType(db, row);
      return presentEventType(row);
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
    const bytes =
      'coalesce(octet_length(example), 0) + coalesce(octet_length(schema), 0) + octet_length(versions::text)';
    const present = await this.presenterFor(caller, api_version);
    return findPage(this.db, EventType, { where: typesInSight(caller.sight), bytes, ...page }, present);
  }

  async get(caller: Caller, name: string, version?: string): Promise<EventTypeView> {
    const present = await this.presenterFor(caller, version);
    return present(found(await findEventType(this.db, name, caller.sight), 'event type'));
  }

  async delete(caller: Caller, name: string): Promise<void> {
    await this.get(caller, name);
    await this.change(caller, name, async (db, before) => {
      if (before?.visibility === 'internal') {
        throw new Problem(
          409,
          'the type is internal, and one that is not in the catalogue is sent to tenants; if you mean that, make it public first',
        );
      }
      await db.delete(EventType, { name });
      await recordVersionTransforms(db, name, []);
    });
  }

  /** A tenant always sees a type in one version, and so never its transforms. */
  private async presenterFor(
    caller: Caller,
    asked: string | undefined,
  ): Promise<(type: EventType) => EventTypeView> {
    if (!caller.isBound && asked === undefined) return presentEventType;
    const version = asked ?? (await tenantVersion(this.db, caller.scope())) ?? this.settings.apiVersion;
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
export async function saveEventType(db: EntityManager, row: Omit<EventType, 'seq'>): Promise<void> {
  await db.upsert(EventType, row, ['name']);
  await recordVisibility(db, row.name, row.visibility);
  await recordVersionTransforms(db, row.name, row.versions);
}

/** Versions are checked before the lock is taken, so a call that only keeps them could bring back older ones. */
export function checkVersionsUnchanged(
  checked: EventType | null | undefined,
  latest: EventType | null | undefined,
): void {
  if (isDeepStrictEqual(checked?.versions ?? [], latest?.versions ?? [])) return;
  throw new Problem(409, "the type's versions were changed meanwhile; try again");
}
