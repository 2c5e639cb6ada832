import type { Context } from '../client/context.js';
import { printResult } from '../terminal/output.js';
import { paragraphs, shortTime } from '../terminal/words.js';

export async function stageSecret(
  context: Context,
  id: string,
  body: { secret?: string; overlap?: number },
): Promise<void> {
  const { data } = await context.api.post('/api/webhooks/{id}/secret/stage', { path: { id }, body });
  const activatesAt = shortTime(data.staged_secret?.activates_at);
  const next = activatesAt
    ? `Requests are signed with both secrets until ${activatesAt}, when the old one is retired.`
    : `Requests are signed with both secrets. Once the receiver has the new one, run:\nhookline webhooks rotate-secret activate ${id}`;
  printResult(
    context,
    data,
    paragraphs(`The new secret, which is shown only now:\n${data.secret}`, data.staged_secret && next),
  );
}

export async function activateSecret(context: Context, id: string): Promise<void> {
  const { data } = await context.api.post('/api/webhooks/{id}/secret/activate', { path: { id } });
  printResult(context, data, `Requests to ${id} are now signed with the new secret alone.`);
}

export async function cancelSecret(context: Context, id: string): Promise<void> {
  const { data } = await context.api.post('/api/webhooks/{id}/secret/cancel', { path: { id } });
  printResult(
    context,
    data,
    `Dropped the staged secret. Requests to ${id} are signed with the old one alone.`,
  );
}
