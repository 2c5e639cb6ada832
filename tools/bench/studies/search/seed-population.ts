import type pg from 'pg';
import { newSecret, type SecretBox } from '#core';
import { HISTORY_DAYS, TENANTS, TYPES, planEndpoints } from './population.js';

export interface Surroundings {
  box: SecretBox;
  urlOf: (tenant: number, copy: number) => string;
}

const PLAN = `
  CREATE UNLOGGED TABLE seed.endpoints AS
  SELECT seq, id, tenant, url, secret, types, success,
    now() - (outage ->> 'from')::float8 * interval '1 day' AS outage_from,
    now() - (outage ->> 'until')::float8 * interval '1 day' AS outage_until,
    outage ->> 'reason' AS outage_reason, (outage ->> 'response')::int AS outage_response, outage ->> 'error' AS outage_error,
    now() - (lately ->> 'days')::float8 * interval '1 day' AS lately_from, lately ->> 'status' AS lately_status
  FROM json_to_recordset($1) AS planned (
    seq int, id text, tenant int, url text, secret text, types int[], success int, outage json, lately json
  )`;

const CREATED_AT = `now() - interval '${HISTORY_DAYS + 1} days'`;

// Those whose deliveries were cancelled are the deleted ones.
const POPULATE = `
  INSERT INTO tenants (id, name, created_at)
  SELECT 'tenant-' || number, 'Tenant ' || number, ${CREATED_AT} FROM generate_series(1, ${TENANTS}) AS number;

  INSERT INTO event_types (name, description, example)
  SELECT 'kind.' || number, 'One of the seeded types.', '{"amount":1999}' FROM generate_series(1, ${TYPES}) AS number;

  INSERT INTO endpoints (
    seq, id, external_id, tenant, url, secret, events, active, paused, failing_since, deleted_at,
    retry_client_errors, max_concurrency, ordered, created_at, updated_at
  )
  SELECT seq, id, 'external-' || seq, 'tenant-' || tenant, url, decode(secret, 'hex'),
    CASE WHEN types IS NULL THEN '{*}' ELSE ARRAY(SELECT 'kind.' || unnest(types)) END,
    lately_status IS DISTINCT FROM 'cancelled', lately_status IS NOT DISTINCT FROM 'pending',
    CASE WHEN lately_status = 'retrying' THEN lately_from END, CASE WHEN lately_status = 'cancelled' THEN now() END,
    false, 32, false, ${CREATED_AT}, ${CREATED_AT}
  FROM seed.endpoints;

  INSERT INTO subscriptions (endpoint_seq, revision, active, is_deleted, events)
  SELECT seq, 0, true, false, events FROM endpoints`;

/** Writes the tenants, types and endpoints, and leaves in `seed.endpoints` what is to befall each. */
export async function seedPopulation(db: pg.Pool, { box, urlOf }: Surroundings): Promise<void> {
  const endpoints = planEndpoints().map((endpoint) => ({
    ...endpoint,
    url: urlOf(endpoint.tenant, endpoint.copy),
    secret: box.seal(newSecret(), endpoint.id).toString('hex'),
  }));
  await db.query(PLAN, [JSON.stringify(endpoints)]);
  await db.query(POPULATE);
}
