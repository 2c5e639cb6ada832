import type { BodyOf, QueryOf } from '#sdk';
import type { Context } from '../client/connection.js';
import { EXIT } from '../client/exit-code.js';
import { printList, type ListOptions } from '../terminal/listing.js';
import { printResult } from '../terminal/output.js';
import { paragraphs, shortTime } from '../terminal/words.js';
import { describeWebhook, stateOf } from './describe.js';

const MOST_TYPES_LISTED = 3;

interface Search extends ListOptions, Pick<QueryOf<'/api/webhooks'>, 'tenant'> {
  state?: QueryOf<'/api/webhooks'>['condition'];
  urlContains?: string;
  externalId?: string;
}

export function listWebhooks(context: Context, options: Search): Promise<void> {
  const { tenant, state: condition, urlContains: url, externalId: external_id } = options;
  return printList(context, options, {
    of: 'webhooks',
    rows: (limit) =>
      context.api.list('/api/webhooks', { query: { tenant, condition, url, external_id, limit } }),
    columns: {
      id: ({ id }) => id,
      tenant: (webhook) => webhook.tenant,
      state: stateOf,
      url: (webhook) => webhook.url,
      events: ({ events }) =>
        events.slice(0, MOST_TYPES_LISTED).join() + (events.length > MOST_TYPES_LISTED ? ',…' : ''),
    },
  });
}

export async function showWebhook(context: Context, id: string): Promise<void> {
  const { data } = await context.api.get('/api/webhooks/{id}', { path: { id } });
  printResult(context, data, describeWebhook(data));
}

const CHANGES = {
  pause: { body: { paused: true }, effect: 'Deliveries collect until `hookline webhooks resume`.' },
  resume: { body: { paused: false }, effect: 'Its deliveries are no longer held.' },
  disable: { body: { active: false }, effect: 'It gets no new events, and its open deliveries die.' },
  enable: { body: { active: true }, effect: '`hookline webhooks recover` sends it what it missed.' },
};

export function stateChanger(change: keyof typeof CHANGES): (context: Context, id: string) => Promise<void> {
  const { body, effect } = CHANGES[change];
  return async (context, id) => {
    const { data } = await context.api.patch('/api/webhooks/{id}', { path: { id }, body });
    printResult(context, data, `${id} is ${stateOf(data)}. ${effect}`);
  };
}

export async function verifyUrl(context: Context, id: string, body: { force?: boolean }): Promise<void> {
  const { data } = await context.api.post('/api/webhooks/{id}/verify', { path: { id }, body });
  const { verified, diagnosis } = data;
  printResult(
    context,
    data,
    verified
      ? `${id} is verified.`
      : paragraphs(`${id} is not verified.`, diagnosis && `${diagnosis.summary}\n${diagnosis.advice}`),
  );
  if (!verified) process.exitCode = EXIT.failed;
}

export async function stageSecret(
  context: Context,
  id: string,
  body: BodyOf<'post', '/api/webhooks/{id}/secret/stage'>,
): Promise<void> {
  const { data } = await context.api.post('/api/webhooks/{id}/secret/stage', { path: { id }, body });
  const activatesAt = shortTime(data.staged_secret?.activates_at);
  const next = activatesAt
    ? `Requests are signed with both secrets until ${activatesAt}, when the old one is retired.`
    : `Requests are signed with both secrets. Once the receiver has the new one, run:\nhookline webhooks rotate-secret activate ${id}`;
  const isPublic = (data.staged_secret ?? data).signature === 'ed25519';
  const title = isPublic ? 'The new public key' : 'The new secret, which is shown only now';
  printResult(context, data, paragraphs(`${title}:\n${data.secret}`, data.staged_secret && next));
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
