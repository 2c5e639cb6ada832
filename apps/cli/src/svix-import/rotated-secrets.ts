import { DAY, SECOND } from '#core';
import type { Schemas } from '#sdk';
import { isRefusedInput } from '../client/failures.js';
import { checkEntries } from '../configuration/check-entries.js';
import { sendRows } from '../webhooks/import.js';
import type { ImportRun } from './import-run.js';
import type { Subject } from './report.js';

/** For how long Svix signs with the old secret too, by default. */
export const GRACE_PERIOD_MS = DAY;

interface KnownSecret {
  subject: Subject;
  stored: Schemas['Webhook'];
  /** The one that Svix has now. */
  secret: string;
}

/**
 * Follows the rotations in Svix since an earlier run. A receiver may not have switched yet, so both secrets sign for a
 * while, as they do in Svix. Gives the ids of the webhooks that change.
 */
export async function followRotations(run: ImportRun, secrets: KnownSecret[]): Promise<Set<string>> {
  const rotated = new Set<string>();
  if (secrets.length === 0) return rotated;
  const drafts = secrets.map(({ stored: { id }, secret }) => ({
    kind: 'webhook' as const,
    id,
    fields: { secret },
  }));
  const { entries } = await checkEntries(run.api, drafts, []);
  for (const [index, known] of secrets.entries()) {
    const { errors = [], changed = [] } = entries[index] ?? {};
    if (errors.length === 0 && !changed.includes('secret')) continue;
    const refusal = await rotate(run, known);
    if (refusal) run.report.notCarried(known.subject, `Svix signs with another secret. ${refusal}`);
    else rotated.add(known.stored.id);
  }
  return rotated;
}

/** Returns the reason if the secret cannot be rotated. */
async function rotate(
  { api, dryRun }: ImportRun,
  { stored, secret }: KnownSecret,
): Promise<string | undefined> {
  const { id, tenant, events } = stored;
  // An import of webhooks keeps a secret that has been rotated in Hookline, so its dry run tells whether this one was.
  const [trial] = await sendRows(api, [{ fields: { id, tenant, events, secret } }], true);
  if (trial?.result === 'refused') return `Hookline rejects it: ${trial.detail ?? ''}`;
  if (trial?.result !== 'updated') {
    return "This one has been rotated in Hookline before, and stays. To follow Svix, give Svix's to `hookline webhooks rotate-secret stage --secret`";
  }
  if (dryRun) return undefined;
  try {
    const body = { secret, overlap: GRACE_PERIOD_MS / SECOND };
    await api.post('/api/webhooks/{id}/secret/stage', { path: { id }, body });
    return undefined;
  } catch (error) {
    if (!isRefusedInput(error)) throw error;
    return `Hookline rejects it: ${error.message}`;
  }
}
