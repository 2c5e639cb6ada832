import type pg from 'pg';
import { DURATION_BOUNDS_MS } from '#core';
import { clockPartOfSeq, type Layout } from '../history.js';
import { HISTORY_DAYS, TENANTS, TYPES } from './population.js';

/** For the transaction that follows. */
const ROOMY = `SET LOCAL work_mem = '256MB'; SET LOCAL jit = off;`;

const ROUTES = `
  CREATE UNLOGGED TABLE seed.routes AS
  SELECT tenant, type, array_agg(seq ORDER BY seq) AS endpoints
  FROM seed.endpoints, unnest(coalesce(types, ARRAY(SELECT generate_series(1, ${TYPES})))) AS type
  GROUP BY tenant, type;
  ANALYZE seed.endpoints, seed.routes`;

// A tenant's share of the events falls with its number, and a type's with the square of its number.
function drawEvents(deliveries: number): string {
  return `
    SELECT setseed(0);
    CREATE UNLOGGED TABLE seed.events AS
    WITH drawn AS MATERIALIZED (
      SELECT generate_series(1, ${deliveries}) AS place, floor(${TENANTS + 1} ^ random())::int AS tenant,
        1 + (floor(1 / (1 - random()))::bigint - 1) % ${TYPES} AS type
    ), routed AS (
      SELECT *, coalesce(sum(cardinality(endpoints)) OVER (ORDER BY place ROWS UNBOUNDED PRECEDING), 0) AS made
      FROM drawn LEFT JOIN seed.routes USING (tenant, type)
    ), timed AS (
      SELECT *, now() - interval '1 minute' - (1 - place / count(*) OVER ()::float8) * interval '${HISTORY_DAYS} days' AS at
      FROM routed WHERE made - coalesce(cardinality(endpoints), 0) < ${deliveries}
    )
    SELECT place + ${clockPartOfSeq('at')} AS seq, place, at, tenant, type, endpoints,
      'evt_' || lpad(to_hex((extract(epoch FROM at) * 1000)::bigint), 12, '0') || left(md5(place::text), 20) AS id
    FROM timed`;
}

// A payment has about three events. Half of all events have tags: one customer's, whose share falls with the number,
// and a region that a sixth of all events share.
const EVENTS = `
  SELECT seq, at, 'tenant-' || tenant AS tenant, id, 'kind.' || type AS type,
    convert_to(CASE WHEN place % 10 = 0 THEN 'account_' || tenant ELSE 'pay_' || place / 3 END, 'UTF8') AS key,
    CASE WHEN place % 2 = 0 THEN ARRAY[
      'customer:cus_' || floor(1e6::float8 ^ ((hashint4(place) & 1048575) / 1048576::float8)), 'region:' || place % 3
    ] END AS tags,
    '{"id":"' || id || '","type":"kind.' || type || '","created_at":' || to_json(at) || ',"data":{"amount":1999}}' AS body
  FROM seed.events`;

// Besides the outages, one delivery in 5,000 is refused, with any of 30 codes.
const DRAW_DELIVERIES = `
  CREATE UNLOGGED TABLE seed.deliveries AS
  SELECT event AS event_seq, endpoint AS endpoint_seq, status, response AS response_status, reason AS dead_reason,
    CASE WHEN response >= 300 THEN 'The endpoint answered ' || response || '.' WHEN fate = 'outage' THEN outage_error END AS last_error,
    CASE
      WHEN reason = 'exhausted' THEN at + interval '3 days' WHEN status NOT IN ('pending', 'retrying') THEN at + interval '1 second'
    END AS finished_at,
    CASE status WHEN 'pending' THEN at WHEN 'retrying' THEN now() + interval '1 day' END AS due_at,
    (status = 'retrying')::int AS steps_used, (2000 ^ random())::int AS duration_ms
  FROM (
    SELECT *, CASE WHEN fate IN ('outage', 'refusal') THEN 'dead' ELSE fate END AS status,
      CASE fate WHEN 'outage' THEN outage_reason WHEN 'refusal' THEN 'refused' END AS reason,
      CASE fate
        WHEN 'delivered' THEN success WHEN 'outage' THEN outage_response WHEN 'refusal' THEN 400 + event % 30
        WHEN 'retrying' THEN 503 WHEN 'cancelled' THEN 500
      END AS response
    FROM (
      SELECT made.*, success, outage_reason, outage_response, outage_error, CASE
        WHEN at >= lately_from THEN lately_status
        WHEN at BETWEEN outage_from AND outage_until THEN 'outage'
        WHEN hashint8(event + endpoint) % 5000 = 0 THEN 'refusal'
        ELSE 'delivered'
      END AS fate
      FROM (SELECT seq AS event, at, unnest(endpoints) AS endpoint FROM seed.events) AS made
      JOIN seed.endpoints ON seq = endpoint OFFSET 0
    ) AS fated OFFSET 0
  ) AS judged`;

const DELIVERIES = `
  SELECT delivery.*, url, 130 AS bytes, coalesce(finished_at, now() - event_seq % 3600 * interval '1 second') AS attempted_at
  FROM seed.deliveries AS delivery JOIN seed.endpoints ON seq = endpoint_seq`;

const DURATIONS = DURATION_BOUNDS_MS.map(
  (bound, index) => `count(*) FILTER (WHERE ms > ${DURATION_BOUNDS_MS[index - 1] ?? -1} AND ms <= ${bound})`,
);

function rollUp(step: 'minute' | 'hour', days: number): string {
  return `
    INSERT INTO statistics (scope, step, at, delivered, failed, dead, duration_ms, durations)
    SELECT CASE WHEN endpoint IS NOT NULL THEN 'webhook:' || min(id) ELSE coalesce('tenant:tenant-' || tenant, 'all') END,
      '${step}', at, count(*) FILTER (WHERE status = 'delivered'), count(*) FILTER (WHERE status <> 'delivered'),
      count(*) FILTER (WHERE status = 'dead'), sum(ms), ARRAY[${DURATIONS.join()}]
    FROM (
      SELECT date_bin('1 ${step}', finished_at, '2026-01-01Z') AS at, tenant, seq AS endpoint, id, status, duration_ms AS ms
      FROM seed.deliveries JOIN seed.endpoints ON seq = endpoint_seq WHERE finished_at > now() - interval '${days} days'
    ) AS finished
    GROUP BY ROLLUP (tenant, endpoint), at`;
}

/** Writes events until they make this many deliveries, then those, their attempts and the rollups. */
export async function seedHistory(db: pg.Pool, deliveries: number, layout: Layout): Promise<void> {
  const run = (sql: string): Promise<unknown> => db.query(ROOMY + sql);
  await run(ROUTES);
  await run(drawEvents(deliveries));
  await run(`${DRAW_DELIVERIES}; ANALYZE seed.deliveries`);
  const inserts = layout.inserts({ events: EVENTS, hasSubjects: true, deliveries: DELIVERIES });
  await Promise.all([...inserts, rollUp('minute', 2), rollUp('hour', HISTORY_DAYS)].map(run));
}
