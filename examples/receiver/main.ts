import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { webhookHandler } from '@hookline/sdk/express';
import { Inbox, type WebhookEvent } from '@hookline/sdk/inbox';
import express from 'express';
import pg from 'pg';

type ShopEvent = WebhookEvent<{
  'order.completed': { order_id: string; total: number };
  'test.ping': unknown;
}>;

const { DATABASE_URL, PORT = '8080', WEBHOOK_SECRET } = process.env;

const pool = new pg.Pool({ connectionString: DATABASE_URL });
// Without a listener, losing an idle connection would end the process.
pool.on('error', console.error);

const inbox = new Inbox(pool);
await inbox.createTable();
// No unique constraint: the inbox alone keeps an order from being processed twice.
await pool.query('CREATE TABLE IF NOT EXISTS processed_orders (order_id text NOT NULL)');

const app = express();
app.post(
  '/webhooks',
  webhookHandler({ secret: WEBHOOK_SECRET }, (webhook) => inbox.store(webhook)),
);

const worker = inbox.work<ShopEvent>(async ({ event, test }, { client }) => {
  if (test || event.type !== 'order.completed') return;
  await client.query('INSERT INTO processed_orders (order_id) VALUES ($1)', [event.data.order_id]);
});

const server = app.listen(Number(PORT), '127.0.0.1');
await once(server, 'listening');
console.log(`Listening on http://127.0.0.1:${(server.address() as AddressInfo).port}/webhooks`);

await Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
await Promise.all([once(server.close(), 'close'), worker.stop()]);
await pool.end();
