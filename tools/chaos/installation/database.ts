import pg from 'pg';
import { EVENT_TYPE, type ChaosEvent } from '../load/workload.js';

const IS_OPEN = `status IN ('pending', 'retrying')`;

/** Reads Hookline's tables, past the proxy. */
export class Database {
  private pool: pg.Pool;

  constructor(url: string) {
    this.pool = poolFor(url);
  }

  async moveTo(url: string): Promise<void> {
    await this.close();
    this.pool = poolFor(url);
  }

  /** By id. An event that Postgres does not hold is left out. */
  async statesOf(events: ChaosEvent[]): Promise<Map<string, 'open' | 'finished'>> {
    const { rows } = await this.pool.query<{ id: string; open: boolean }>(
      `SELECT id, (SELECT bool_or(${IS_OPEN}) FROM deliveries WHERE event_seq = seq)
         OR EXISTS (SELECT FROM pending_fan_outs WHERE event_seq = seq) AS open
       FROM unnest($1::text[], $2::text[]) AS wanted (tenant, id) JOIN event_ids USING (tenant, id)`,
      [events.map(({ tenant }) => tenant), events.map(({ id }) => id)],
    );
    return new Map(rows.map(({ id, open }) => [id, open ? 'open' : 'finished']));
  }

  /** A line for each delivery that is open, dead or cancelled. */
  async undelivered(): Promise<string[]> {
    const { rows } = await this.pool.query<{ line: string }>(
      `SELECT concat(id, ' ', to_json(deliveries)) AS line
       FROM deliveries LEFT JOIN events ON seq = event_seq WHERE status <> 'delivered' ORDER BY event_seq`,
    );
    return rows.map(({ line }) => line);
  }

  /** By tenant, without the attempts at Hookline's own notices. */
  async countAttempts(): Promise<Map<string, number>> {
    const { rows } = await this.pool.query<{ tenant: string; count: number }>(
      `SELECT tenant, count(*)::int FROM attempts JOIN events ON seq = event_seq WHERE type = $1 GROUP BY tenant`,
      [EVENT_TYPE],
    );
    return new Map(rows.map(({ tenant, count }) => [tenant, count]));
  }

  close(): Promise<void> {
    return this.pool.end();
  }
}

function poolFor(url: string): pg.Pool {
  const pool = new pg.Pool({ connectionString: url, max: 1, query_timeout: 60_000 });
  // Faults end idle connections, and the pool then makes another.
  return pool.on('error', () => undefined);
}
