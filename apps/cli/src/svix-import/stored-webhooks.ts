import type { Tree } from '#core';
import type { Schemas } from '#sdk';
import { callsOf } from '../webhooks/import-rows.js';
import { sendRows } from '../webhooks/import.js';
import type { Target } from './applications.js';
import type { ImportRun } from './import-run.js';
import type { Endpoint } from './svix-source.js';

type Webhook = Schemas['Webhook'];

/** A row of Hookline's import of webhooks. */
export interface ImportRow {
  fields: Tree;
  result?: Schemas['ImportResult'];
}

export async function webhooksOf({ api }: ImportRun, { tenant, isNew }: Target): Promise<Webhook[]> {
  const webhooks: Webhook[] = [];
  if (isNew) return webhooks;
  for await (const webhook of api.list('/api/webhooks', { query: { tenant, limit: 250 } })) {
    webhooks.push(webhook);
  }
  return webhooks;
}

/** The webhooks that the endpoints would update, by the endpoints' ids. */
export async function matchWebhooks(
  run: ImportRun,
  { tenant }: Target,
  endpoints: Endpoint[],
  webhooks: Webhook[],
): Promise<Map<string, Webhook>> {
  const matches = new Map(
    webhooks.flatMap((webhook) => (webhook.svix_id ? [[webhook.svix_id, webhook]] : [])),
  );
  const others = new Map(webhooks.flatMap((webhook) => (webhook.svix_id ? [] : [[webhook.id, webhook]])));
  if (others.size === 0) return matches;
  // The import also matches by uid or URL, as for a webhook that was copied by hand. A dry run shows those matches.
  const trials = endpoints
    .filter(({ listed }) => !matches.has(listed.id))
    .map(({ listed }): ImportRow & { id: string } => ({
      id: listed.id,
      fields: { ...listed, tenant, description: '', metadata: {} },
    }));
  await send({ ...run, dryRun: true }, trials);
  for (const { id, result } of trials) {
    const webhook = others.get(result?.id ?? '');
    if (webhook) matches.set(id, webhook);
  }
  return matches;
}

/** Imports the rows, in as many calls as it takes, and sets the `result` of each. */
export async function send({ api, dryRun }: ImportRun, rows: ImportRow[]): Promise<void> {
  const sized = rows.map((row) => ({ row, bytes: Buffer.byteLength(JSON.stringify(row.fields)) + 1 }));
  for (const call of callsOf(sized)) {
    const results = await sendRows(
      api,
      call.map(({ row }) => row),
      dryRun,
    );
    call.forEach(({ row }, index) => (row.result = results[index]));
  }
}
