import { Injectable } from '@nestjs/common';
import {
  MAX_EVENT_BYTES,
  Settings,
  buildBody,
  dataOf,
  newestFirst,
  type Described,
  type TypeVersion,
} from '#core';
import { Sandbox, VersionBodies } from '#pipeline';
import type { EventType } from '#store';
import { checkDescribed, violationIn } from '../event-types/check-described.js';
import type { EventTypeFields } from '../event-types/event-type.schemas.js';
import { describedIn, writtenMember } from '../event-types/written-json.js';
import { Problem } from '../http/problem.js';
import { checkVersion } from './check-version.js';

const MOST_BYTES_OF_A_TYPE = 4 * MAX_EVENT_BYTES;
/** The operator's checks take turns with tenants, under a name that none of them can have. */
const OPERATOR = '';

export type VersionDraft = Omit<TypeVersion, 'madeExample'>;

/** Reads the versions of a type that is being saved, and tries them. */
@Injectable()
export class TypeVersions {
  constructor(
    private readonly sandbox: Sandbox,
    private readonly bodies: VersionBodies,
    private readonly settings: Settings,
  ) {}

  /** Versions that are left out stay, since a script that knows nothing of them would otherwise remove them. */
  read({ versions }: EventTypeFields, body: Buffer, stored: TypeVersion[]): VersionDraft[] {
    if (versions === undefined) return stored;
    const written = writtenMember(body, 'versions') ?? body;
    const drafts = Object.entries(versions ?? {}).map(([version, fields]) => {
      const before = stored.find((entry) => entry.version === version);
      const field = `versions.${version}`;
      checkVersion(this.settings, version, before?.version, field);
      const described = describedIn(fields, writtenMember(written, version) ?? written, before, `${field}.`);
      return { version, transform: fields.transform, ...described };
    });
    return drafts.sort(newestFirst);
  }

  /**
   * Takes the type's example through every transform, as an event would go. A version's own example goes through the
   * next transform too. Each result must fit its version's schema.
   */
  async check(type: Pick<EventType, 'name'> & Described, drafts: VersionDraft[]): Promise<TypeVersion[]> {
    const versions: TypeVersion[] = [];
    let examples = type.example === null ? [] : [type.example];
    let newer = this.settings.apiVersion;
    let bytes = 0;
    for (const draft of drafts) {
      const field = `versions.${draft.version}`;
      await checkDescribed(type.name, draft, `${field}.`);
      const fault = await this.sandbox.check(draft.transform, OPERATOR);
      if (fault) throw Problem.inField(`${field}.transform`, `cannot be used. ${fault.reason}`);

      const made: string[] = [];
      for (const example of examples) made.push(await this.make(type.name, draft, example, newer));
      const version = { ...draft, madeExample: made[0] ?? null };
      versions.push(version);
      bytes += Buffer.byteLength(JSON.stringify(version));
      if (bytes > MOST_BYTES_OF_A_TYPE) {
        throw Problem.inField('versions', 'must take at most 4 MiB, with the examples that they make');
      }
      examples = [...new Set([draft.example ?? made[0], made.at(-1)])].filter(
        (example) => example !== undefined,
      );
      newer = draft.version;
    }
    return versions;
  }

  private async make(
    type: string,
    draft: VersionDraft,
    example: string,
    apiVersion: string | undefined,
  ): Promise<string> {
    const field = `versions.${draft.version}.transform`;
    // The time is fixed, so that saving the same again changes nothing.
    const head = { id: 'example', type, apiVersion, createdAt: `${draft.version}T00:00:00.000Z` };
    const result = await this.bodies.applyVersion(
      draft,
      buildBody({ ...head, data: Buffer.from(example) }),
      OPERATOR,
    );
    if (result.failure !== undefined) {
      throw Problem.inField(field, `fails on the next newer example. ${result.cause}`);
    }
    const made = dataOf(result.body).toString();
    const violation = await violationIn(type, { schema: draft.schema, example: made });
    if (violation) {
      throw Problem.inField(
        field,
        `makes an example that does not fit its version's schema: ${violation.field} ${violation.message}`,
      );
    }
    return made;
  }
}
