// What Svix no longer has must get no more messages. It is disabled, which can be undone, unless it is pruned.
import { HooklineError, type Schemas } from '#sdk';
import type { Home } from './applications.js';
import type { ImportRun } from './import-run.js';
import { send, webhooksOf, type Sent } from './stored-webhooks.js';

interface Disabling extends Sent {
  webhook: Schemas['Webhook'];
}

/** For the webhooks that came from this environment, and whose ids are not among those that it has. */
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
export async function disableAll(run: ImportRun, home: Home): Promise<void> {
  const disablings = disablingsOf(run, await webhooksOf(run, home), new Set());
  await send(run, disablings);
  for (const disabling of disablings) await concludeDeleted(run, home.application, disabling);
}

export async function concludeDeleted(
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
