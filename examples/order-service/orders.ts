import { Outbox } from '@hookline/sdk/outbox';
import type pg from 'pg';

interface Order {
  order_id: string;
  total: number;
}

interface Events {
  'order.completed': Order;
}

export const CREATE_ORDERS_SQL =
  'CREATE TABLE IF NOT EXISTS orders (id text PRIMARY KEY, total numeric NOT NULL)';

const outbox = new Outbox<Events>();

/** Stores the order and its event together, or neither. An order that is already there is left alone. */
export async function completeOrder(pool: pg.Pool, tenant: string, order: Order): Promise<void> {
  const client = await pool.connect();
  try {
    await client.query('BEGIN');
    const { rowCount } = await client.query('INSERT INTO orders VALUES ($1, $2) ON CONFLICT DO NOTHING', [
      order.order_id,
      order.total,
    ]);
    if (rowCount) {
      await outbox.publish(client, { tenant, type: 'order.completed', key: order.order_id, data: order });
    }
    await client.query('COMMIT');
    client.release();
  } catch (error) {
    // Closing the connection rolls back.
    client.release(true);
    throw error;
  }
}
