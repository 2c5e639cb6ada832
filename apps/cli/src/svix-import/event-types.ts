import { isDeepStrictEqual } from 'node:util';
import { readJson, writeJson } from '#core';
import { HooklineError, type Schemas } from '#sdk';
import { isRefusedInput } from '../client/failures.js';
import { checkEntries } from '../configuration/check-entries.js';
import type { ImportRun } from './import-run.js';
import { CallFailure } from './retrier.js';
import type { EventType } from './svix-source.js';

type Stored = Schemas['EventType'];

export async function importEventType(run: ImportRun, type: EventType): Promise<void> {
  const { report } = run;
  const subject = { event_type: type.name };
  const stored = await findStored(run, type.name);
  if (await run.svix.hasOwnSchedule(type.name)) {
    report.notCarried(
      subject,
      "It has its own retry schedule. In Hookline that is a webhook's `retry_schedule`",
    );
  }
  if (stored?.visibility === 'internal') {
    report.notCarried(subject, 'It is internal in Hookline, so no endpoint gets its messages');
  } else if (stored?.schema_json) {
    report.note(subject, 'It has an enforced schema in Hookline, which rejects messages that do not fit');
  }

  // Hookline has no feature flags, and the catalogue would show the type to every customer.
  if (type.featureFlag || type.featureFlags?.length) {
    report.event_types.refused++;
    const state = stored ? 'every customer sees it in the catalogue' : 'it is left out of the catalogue';
    report.notCarried(
      subject,
      `It has a feature flag, which Hookline lacks, so ${state}. Its messages are sent`,
    );
    return;
  }

  const isUnchanged = stored && isSame(stored, type);
  const refusal = isUnchanged ? undefined : await (run.dryRun ? check : save)(run, type);
  if (refusal) report.notCarried(subject, refusal);
  report.event_types[refusal ? 'refused' : isUnchanged ? 'unchanged' : stored ? 'updated' : 'created']++;
}

async function findStored({ api }: ImportRun, name: string): Promise<Stored | undefined> {
  try {
    return (await api.get('/api/event-types/{name}', { path: { name } })).data;
  } catch (error) {
    if (isRefusedInput(error) || (error instanceof HooklineError && error.status === 404)) return undefined;
    throw error;
  }
}

function isSame(
  stored: Stored,
  { description, archived, deprecated, groupName, schemas }: EventType,
): boolean {
  // Hookline stores no copy of an enforced schema.
  const enforced = schemas && stored.schema_json ? `{"1":${stored.schema_json}}` : 'null';
  return (
    isDeepStrictEqual(
      [stored.description, stored.archived, stored.deprecated, stored.group],
      [description, archived, deprecated, groupName ?? null],
    ) && isDeepStrictEqual(readJson(stored.unenforced_schemas_json ?? enforced), schemas ?? null)
  );
}

/** Gives the reason if Hookline rejects it. */
async function save({ v1 }: ImportRun, { name, ...fields }: EventType): Promise<string | undefined> {
  try {
    await v1.put(`event-type/${encodeURIComponent(name)}`, fields);
    return undefined;
  } catch (error) {
    if (error instanceof CallFailure && [404, 409, 413, 422].includes(error.status)) return error.message;
    throw error;
  }
}

/** Svix's API has no dry run, so the same fields go to the check of Hookline's own. */
async function check({ api }: ImportRun, type: EventType): Promise<string | undefined> {
  const { name, description, groupName, schemas } = type;
  const fields = { description, group: groupName, unenforced_schemas_json: schemas && writeJson(schemas) };
  try {
    const { entries } = await checkEntries(api, [{ kind: 'event_type', id: name, fields }], []);
    const faults = entries.flatMap(({ errors }) => errors.map(({ field, message }) => `${field} ${message}`));
    return faults.length > 0 ? `Hookline rejects it: ${faults.join('; ')}` : undefined;
  } catch (error) {
    if (!isRefusedInput(error)) throw error;
    return `Hookline rejects it: ${error.message}`;
  }
}
