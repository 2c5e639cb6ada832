import type { EntityManager } from 'typeorm';
import { countConditions, type Condition } from '../endpoints/condition.js';
import type { Endpoint } from '../entities/endpoint.js';
import { MOST_ROWS_COUNTED, countOpen, endpointsWithBacklog } from './endpoint-counts.js';
import { inIndexOrder } from '../search/index-order.js';
import { blockedOf, dueFloorOf } from '../upkeep/floors.js';
import { readRates, type Rates } from './rates.js';
import { IS_RETRYING, MOST_STEPS_USED } from './retry-steps.js';

/** Lower than the gauges' limit, since these are read every few seconds. */
export const FLOW_COUNT_LIMIT = 100_000;
const BUSIEST_SHOWN = 10;

export type BusyEndpoint = Pick<Endpoint, 'seq' | 'id' | 'tenant' | 'url' | 'topicNumber'> & {
  backlog: number;
};

interface Waiting {
  pending: number;
  /** For each count of steps used, from none. */
  retrying: number[];
  /** The topics that have ever been read. */
  sources: string[];
}

export interface Flow extends Waiting {
  busiest: BusyEndpoint[];
  perSecond: Rates;
  conditions: Record<Condition, number>;
}

// An index of pending deliveries would slow every delivery. But one is either due, give or take a clock's error,
// blocked, or parked with no step used, and few retries are either.
const WAITING = `
  SELECT (
    SELECT count(*) FROM (
      SELECT FROM (
        SELECT status FROM unnest($1::int[]) AS owner, LATERAL (
          (SELECT status FROM open_deliveries
           WHERE parked = false AND endpoint_seq = owner AND due_at >= ${dueFloorOf('owner')}
             AND due_at < now() + interval '1 minute' ORDER BY due_at)
          UNION ALL
          (SELECT status FROM open_deliveries
           WHERE parked AND endpoint_seq = owner AND steps_used = 0 AND due_at >= ${dueFloorOf('owner')}
             AND due_at < 'infinity' ORDER BY due_at)
          UNION ALL
          SELECT 'pending' FROM (${blockedOf('owner')}) AS blocked
        ) AS own LIMIT ${MOST_ROWS_COUNTED}
      ) AS candidate WHERE status = 'pending' LIMIT ${FLOW_COUNT_LIMIT}
    ) AS pending
  ) AS pending, ARRAY(
    SELECT (SELECT count(*)::int FROM (
      SELECT FROM open_deliveries WHERE ${IS_RETRYING} AND steps_used = ANY (ARRAY[used])
      ORDER BY steps_used, event_seq LIMIT ${FLOW_COUNT_LIMIT}
    ) AS retrying) FROM generate_series(0, ${MOST_STEPS_USED}) AS used
  ) AS retrying, ARRAY(SELECT topic FROM sources) AS sources`;

/** What waits at each stage, and how fast work moves between them. */
export async function readFlow(db: EntityManager): Promise<Flow> {
  const busy = await endpointsWithBacklog(db);
  const [[waiting], busiest, perSecond, conditions] = await Promise.all([
    inIndexOrder(db, (transaction) => transaction.query<[Waiting]>(WAITING, [busy])),
    busiestOf(db, busy),
    readRates(db),
    countConditions(db),
  ]);
  return { ...waiting, busiest, perSecond, conditions };
}

async function busiestOf(db: EntityManager, endpoints: number[]): Promise<BusyEndpoint[]> {
  const counts = await countOpen(db, endpoints, FLOW_COUNT_LIMIT);
  return db.query(
    `SELECT seq, id, tenant, url, topic_number AS "topicNumber", backlog
     FROM unnest($1::int[], $2::int[]) AS counted (seq, backlog) JOIN endpoints USING (seq)
     WHERE deleted_at IS NULL ORDER BY backlog DESC, seq LIMIT ${BUSIEST_SHOWN}`,
    [[...counts.keys()], [...counts.values()]],
  );
}
