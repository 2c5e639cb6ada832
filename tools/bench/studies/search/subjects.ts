import type pg from 'pg';
import { happens, oneOf } from './chance.js';

/** A stored delivery, whose values a call can ask for. */
export interface Subject {
  tenant: string;
  webhookId: string;
  externalId: string;
  url: string;
  eventSeq: number;
  eventId: string;
  type: string;
  key: string;
  tags: string[] | null;
  status: string;
  response: number | null;
  reason: string | null;
  error: string | null;
  at: Date;
}

const RANDOM_ROWS = 500;

const oneForEach = (value: string, rows: string): string =>
  `SELECT DISTINCT ON (${value}) event_seq, endpoint_seq FROM ${rows} ORDER BY ${value}, random()`;

const atRandom = (condition: string): string =>
  `SELECT event_seq, endpoint_seq FROM deliveries WHERE ${condition} ORDER BY random() LIMIT ${RANDOM_ROWS}`;

// Rows taken at random have the common values. One row for each value gives the rare ones an equal chance.
const POOLS = {
  any: atRandom('true'),
  dead: atRandom(`status = 'dead'`),
  open: atRandom('due_at IS NOT NULL'),
  ofEachFailure: oneForEach('status, response_status', `deliveries WHERE status <> 'delivered'`),
  ofEachEndpoint: `SELECT own.* FROM endpoints, LATERAL (
    SELECT event_seq, endpoint_seq FROM deliveries WHERE endpoint_seq = seq AND status = 'delivered' LIMIT 1
  ) AS own`,
  ofEachType: `SELECT own.* FROM event_types, LATERAL (
    SELECT event_seq, endpoint_seq FROM events JOIN deliveries ON event_seq = events.seq WHERE type = name LIMIT 1
  ) AS own`,
};

const OF_WIDEST_EVENTS = `
  SELECT event_seq, max(endpoint_seq) AS endpoint_seq FROM deliveries GROUP BY 1 ORDER BY count(*) DESC LIMIT 10`;

export class Subjects {
  private constructor(
    private readonly pools: Subject[][],
    private readonly widest: Subject[],
  ) {}

  static async sample(db: pg.Pool): Promise<Subjects> {
    const pools: Subject[][] = [];
    for (const keys of Object.values(POOLS)) pools.push(await load(db, keys));
    return new Subjects(
      pools.filter((pool) => pool.length > 0),
      await load(db, OF_WIDEST_EVENTS),
    );
  }

  any(): Subject {
    return oneOf(oneOf(this.pools));
  }

  /** The subject itself, which makes terms that have matches, or another, which makes those that seldom do. */
  like(subject: Subject): Subject {
    return happens(2 / 3) ? subject : this.any();
  }

  ofWidestFanOut(): Subject {
    return oneOf(this.widest);
  }
}

async function load(db: pg.Pool, keys: string): Promise<Subject[]> {
  const { rows } = await db.query<Subject>(`
    SELECT events.tenant, endpoints.id AS "webhookId", external_id AS "externalId", url, event_seq::float8 AS "eventSeq",
      events.id AS "eventId", type, status, response_status AS response, dead_reason AS reason, last_error AS error,
      accepted_at AS at, convert_from(key, 'UTF8') AS key, tags
    FROM (${keys}) AS chosen JOIN deliveries USING (event_seq, endpoint_seq)
    JOIN events ON events.seq = event_seq JOIN endpoints ON endpoints.seq = endpoint_seq
    WHERE deleted_at IS NULL`);
  return rows;
}
