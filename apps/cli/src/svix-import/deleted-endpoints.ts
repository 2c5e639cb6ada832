// An endpoint that was deleted in Svix must get no more messages. Its webhook is disabled, or with --prune deleted.
import { HooklineError, type Schemas } from '#sdk';
import type { Target } from './applications.js';
import type { ImportRun } from './import-run.js';
import { send, webhooksOf, type ImportRow } from './stored-webhooks.js';

interface Disabling extends ImportRow {
  webhook: Schemas['Webhook'];
}

/** Rows that disable each webhook that was imported from this environment and whose Svix id is not in `ids`. */
export function disablingsOf(
  { owner }: ImportRun,
  webhooks: Schemas['Webhook'][],
  ids: Set<string>,
): Disabling[] {
  return webhooks
    .filter(({ managed_by, svix_id }) => managed_by === owner && svix_id !== null && !ids.has(svix_id))
    .map((webhook) => {
      const { id, tenant, events } = webhook;
      return { webhook, fields: { id, tenant, events, active: false, external_id: null } };
    });
}

/** For an application that Svix no longer has. */
export async function disableAll(run: ImportRun, target: Target): Promise<void> {
  const disablings = disablingsOf(run, await webhooksOf(run, target), new Set());
  await send(run, disablings);
  for (const disabling of disablings) await finishDeleted(run, target.application, disabling);
}

export async function finishDeleted(
  { api, report, prune, dryRun }: ImportRun,
  application: string,
  { webhook, result }: Disabling,
): Promise<void> {
  const subject = { application, endpoint: webhook.svix_id ?? undefined, webhook: webhook.id };
  if (prune) {
    if (!dryRun) await api.delete('/api/webhooks/{id}', { path: { id: webhook.id } }).catch(unlessGone);
    report.endpoints.deleted++;
    report.note(subject, 'Svix no longer has it, so it is deleted');
  } else if (result?.result === 'refused') {
    report.endpoints.refused++;
    report.notCarried(subject, `Svix no longer has it, and it could not be disabled: ${result.detail ?? ''}`);
  } else {
    report.endpoints[result?.result === 'unchanged' ? 'unchanged' : 'disabled']++;
    report.notCarried(subject, 'Svix no longer has it, so it is disabled. --prune deletes it');
  }
}

function unlessGone(error: unknown): void {
  if (!(error instanceof HooklineError) || error.status !== 404) throw error;
}
