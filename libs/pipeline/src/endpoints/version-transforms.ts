import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { EntityManager } from 'typeorm';
import { isNewerThan, stepsBetween, type Pin, type VersionStep } from '#core';
import { versionTransformsAt } from '#store';

const MOST_CHARACTERS = 16 * 1024 * 1024;
const CHARACTERS_PER_ENTRY = 512;

/** Reads the catalogue's transforms as of a revision. A revision never changes, so what was read can be kept. */
@Injectable()
export class VersionTransforms {
  private readonly known = new LRUCache<string, Record<string, string>, { type: string; revision: number }>({
    maxSize: MOST_CHARACTERS,
    sizeCalculation: (transforms) => CHARACTERS_PER_ENTRY + Object.values(transforms).join('').length,
    ignoreFetchAbort: true,
    fetchMethod: (_key, _stale, { context }) => versionTransformsAt(this.db, context.type, context.revision),
  });

  constructor(private readonly db: EntityManager) {}

  async stepsFor(type: string, eventVersion: string | undefined, pin: Pin): Promise<VersionStep[]> {
    const { version, revision } = pin;
    if (revision === 0 || !isNewerThan(eventVersion, version)) return [];
    const transforms = await this.known.forceFetch(`${revision} ${type}`, { context: { type, revision } });
    return stepsBetween(transforms, version, eventVersion);
  }
}
