import type { AddressInfo } from 'node:net';
import { HttpPublisher } from '@hookline/sdk';
import { CREATE_OUTBOX_SQL, OutboxRelay } from '@hookline/sdk/outbox';
import express from 'express';
import pg from 'pg';
import { z } from 'zod';
import { completeOrder, CREATE_ORDERS_SQL } from './orders.js';

const settings = z
  .object({
    DATABASE_URL: z.string(),
    HOOKLINE_URL: z.url().default('http://127.0.0.1:3000'),
    HOOKLINE_API_KEY: z.string(),
    TENANT: z.string().default('acme'),
    PORT: z.coerce.number().default(4001),
  })
  .parse(process.env);
const order = z.object({ order_id: z.string().min(1), total: z.number() });

const pool = new pg.Pool({ connectionString: settings.DATABASE_URL });
pool.on('error', console.error);
await pool.query(CREATE_ORDERS_SQL);
await pool.query(CREATE_OUTBOX_SQL);

const publisher = new HttpPublisher({ url: settings.HOOKLINE_URL, key: settings.HOOKLINE_API_KEY });
new OutboxRelay({ database: pool, publisher, leaseMs: 3000 }).start();

const server = express()
  .post('/orders', express.json(), async (request, response) => {
    const { data, error } = order.safeParse(request.body);
    if (error) {
      response.status(400).send(z.prettifyError(error));
      return;
    }
    await completeOrder(pool, settings.TENANT, data);
    response.sendStatus(201);
  })
  .listen(settings.PORT, '127.0.0.1', (error) => {
    if (error) throw error;
    console.log(`Taking orders at http://127.0.0.1:${(server.address() as AddressInfo).port}/orders`);
  });
