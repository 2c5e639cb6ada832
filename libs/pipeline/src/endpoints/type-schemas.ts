import { entryFor, versionOf } from '#core';
import type { EventType } from '#store';
import { EventSchema } from './event-schema.js';

/** The schemas of one event type: that of its current shape, and those of its versions. */
export class TypeSchemas {
  private readonly current: EventSchema | undefined;
  private readonly versions: { version: string; schema: EventSchema | undefined }[];

  /** A schema that `before` has too is not compiled again. */
  constructor({ schema, versions }: Pick<EventType, 'schema' | 'versions'>, before?: TypeSchemas) {
    const known = [before?.current, ...(before?.versions ?? []).map((entry) => entry.schema)];
    const schemaOf = (text: string | null): EventSchema | undefined =>
      text === null ? undefined : (known.find((other) => other?.text === text) ?? new EventSchema(text));
    this.current = schemaOf(schema);
    this.versions = versions.map((entry) => ({ version: entry.version, schema: schemaOf(entry.schema) }));
  }

  hasVersionFrom(version: string): boolean {
    return entryFor(this.versions, version) !== undefined;
  }

  /** The schema of the version that an event's body names. */
  of(body: Buffer): EventSchema | undefined {
    const entry = this.versions.length > 0 ? entryFor(this.versions, versionOf(body)) : undefined;
    return entry ? entry.schema : this.current;
  }
}
