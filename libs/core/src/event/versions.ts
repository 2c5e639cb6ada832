// A type's versions are its older shapes. Each is made from the next newer one, and the newest from the current shape.
import { z } from 'zod';
import { headOf } from './body.js';

export const apiVersion = z.iso.date('must be a date, such as 2026-01-01');

/** Any other `api_version`, such as `v1`, is only passed on, and counts as no version. */
export function isVersion(text: string | undefined): text is string {
  return text !== undefined && z.regexes.date.test(text);
}

/** The version that a delivery is sent in, and the revision of the catalogue's transforms that makes it. */
export interface Pin {
  version: string;
  revision: number;
}

export interface VersionStep {
  version: string;
  transform: string;
}

/** Both are JSON as it was written, so that their numbers stay exact. */
export interface Described {
  schema: string | null;
  example: string | null;
}

export interface TypeVersion extends VersionStep, Described {
  /** What its transform made of the next newer example. */
  madeExample: string | null;
}

/** False if the event goes to this pin as it is. */
export function isNewerThan(eventVersion: string | undefined, pin: string): eventVersion is string {
  return isVersion(eventVersion) && eventVersion > pin;
}

/** The transforms that take an event to a pin, in the order that they run in. */
export function stepsBetween(
  transforms: Record<string, string>,
  pin: string,
  eventVersion: string | undefined,
): VersionStep[] {
  if (!isNewerThan(eventVersion, pin)) return [];
  return Object.entries(transforms)
    .map(([version, transform]) => ({ version, transform }))
    .filter(({ version }) => pin <= version && version < eventVersion)
    .sort(newestFirst);
}

export function newestFirst(one: { version: string }, other: { version: string }): number {
  return one.version < other.version ? 1 : -1;
}

/**
 * The entry that gives a type's shape in a version, from a list that has the newest first. Undefined for the current
 * shape. It does not depend on HOOKLINE_API_VERSION, so processes that disagree on that still agree on this.
 */
export function entryFor<Entry extends { version: string }>(
  versions: Entry[],
  version: string | null | undefined,
): Entry | undefined {
  const wanted = version ?? undefined;
  return isVersion(wanted) ? versions.findLast((entry) => entry.version >= wanted) : undefined;
}

export function asOfVersion(
  type: Described & { versions: TypeVersion[] },
  version: string | null | undefined,
): Described {
  const entry = entryFor(type.versions, version);
  if (!entry) return { schema: type.schema, example: type.example };
  return { schema: entry.schema, example: entry.example ?? entry.madeExample };
}

export function versionOf(body: Buffer): string | undefined {
  const head: { type: string; api_version?: string } = headOf(body);
  return head.api_version;
}
