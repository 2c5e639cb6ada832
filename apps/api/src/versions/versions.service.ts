import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { Settings, dataOf, inTurns, isVersion, jsonChanges, newestFirst, versionOf } from '#core';
import { VersionBodies } from '#pipeline';
import { catalogueVersions, latestVersionsRevision } from '#store';
import type { Caller } from '../access/caller.js';
import { findEvent } from '../events/events.service.js';
import { Problem } from '../http/problem.js';
import { withScriptTime } from '../webhooks/script-time.js';
import { tenantVersion } from './tenant-version.js';
import {
  MOST_CHANGES,
  type ComparedSide,
  type Comparison,
  type ComparisonQuery,
  type VersionList,
  type VersionsQuery,
} from './version.schemas.js';

@Injectable()
export class VersionsService {
  constructor(
    private readonly db: EntityManager,
    private readonly bodies: VersionBodies,
    private readonly settings: Settings,
  ) {}

  async list(caller: Caller, { tenant }: VersionsQuery): Promise<VersionList> {
    const pinned = await tenantVersion(this.db, caller.scope(tenant));
    const current = isVersion(this.settings.apiVersion) ? this.settings.apiVersion : null;
    const versions = await catalogueVersions(this.db, { publicOnly: caller.isBound });
    for (const version of [current, pinned]) {
      if (version && !versions.some((listed) => listed.version === version)) {
        versions.push({ version, types: [] });
      }
    }
    return { current, pinned, versions: versions.sort(newestFirst) };
  }

  async compare(caller: Caller, id: string, query: ComparisonQuery): Promise<Comparison> {
    const { tenant, type, body, erasedAt } = await findEvent(this.db, caller, id, query.tenant);
    if (erasedAt) throw new Problem(409, 'the event has been erased; compare another');
    const revision = await latestVersionsRevision(this.db);
    const stored = Buffer.from(body);
    const sideIn = async (version: string | null | undefined): Promise<ComparedSide> => {
      const made = version
        ? await withScriptTime(caller, (signal) =>
            this.bodies.inVersion(stored, { version, revision }, tenant, signal),
          )
        : { body: stored };
      if ('body' in made) {
        return { api_version: versionOf(made.body) ?? null, payload: String(made.body), error: null };
      }
      return {
        api_version: version ?? null,
        payload: null,
        error: caller.isBound ? made.failure : made.cause,
      };
    };
    const from = await sideIn(query.from ?? (await tenantVersion(this.db, tenant)));
    const to = await sideIn(query.to);
    if (from.payload === null || to.payload === null) return { id, type, from, to, changes: null };
    const [before, after] = [dataOf(Buffer.from(from.payload)), dataOf(Buffer.from(to.payload))];
    const changes = await inTurns(tenant, jsonChanges(before, after, MOST_CHANGES));
    const inData = changes.map((change) => ({
      ...change,
      path: change.path ? `data.${change.path}` : 'data',
    }));
    return { id, type, from, to, changes: inData };
  }
}
