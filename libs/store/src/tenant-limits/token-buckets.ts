// Each rate of a tenant has one token bucket, which all processes draw on. A bucket can go into debt, so that work
// which is larger than the bucket still gets through, and is paid for by a wait.
import type { EntityManager } from 'typeorm';

/** For each kind, the column with its rate, and how many seconds of that rate fill the bucket. */
const BUCKETS = {
  publish: { rate: 'publish_rate_limit', seconds: 1 },
  delivery: { rate: 'delivery_rate_limit', seconds: 0.2 },
};
type BucketKind = keyof typeof BUCKETS;

export interface TokenRequest {
  tenant: string;
  /** Taken even if that leaves a debt. */
  tokens: number;
  /** Taken as well, as far as the bucket has them. */
  spare: number;
  /** Nothing is taken unless the bucket has a token. */
  mayBeRefused: boolean;
}

export interface TokenGrant {
  granted: number;
  /** What the bucket has left. It is negative if it is in debt. */
  balance: number;
  /** Tokens a second. */
  rate: number;
}

/** SQL for the `tokens` and `granted` of a bucket that has so many tokens before the `request`. */
function afterRequest(available: string): string {
  return `SELECT available - granted AS tokens, granted
    FROM (SELECT ${available} AS available) AS before, LATERAL (
      SELECT CASE WHEN "mayBeRefused" AND available < 1 THEN 0
        ELSE greatest(request.tokens, least(floor(available), request.tokens + spare)) END AS granted
    ) AS taking`;
}

const REFILLED = `least(size,
  bucket.tokens + rate * greatest(extract(epoch FROM statement_timestamp() - bucket.counted_at), 0))`;

/** Takes at most one request for each tenant. A tenant that no longer has this limit is left out of the result. */
export async function takeTokens(
  db: EntityManager,
  kind: BucketKind,
  requests: TokenRequest[],
): Promise<Map<string, TokenGrant>> {
  const { rate, seconds } = BUCKETS[kind];
  // Rows are locked in the order of their tenants, which rules out a deadlock.
  const grants = await db.query<(TokenGrant & { tenant: string })[]>(
    `WITH request AS (
       SELECT asked.*, ${rate} AS rate, greatest(${rate} * ${seconds}, 1)::float8 AS size
       FROM json_to_recordset($2) AS asked (tenant text, tokens int, spare int, "mayBeRefused" boolean)
       JOIN tenants ON id = tenant WHERE ${rate} IS NOT NULL
     ), taken AS (
       INSERT INTO token_buckets AS bucket (tenant, kind, tokens, granted, counted_at)
       SELECT tenant, $1, fresh.tokens, granted, statement_timestamp()
       FROM request, LATERAL (${afterRequest('size')}) AS fresh ORDER BY tenant
       ON CONFLICT (tenant, kind) DO UPDATE SET
         counted_at = greatest(bucket.counted_at, excluded.counted_at),
         (tokens, granted) = (
           SELECT known.* FROM request, LATERAL (${afterRequest(REFILLED)}) AS known WHERE request.tenant = bucket.tenant
         )
       RETURNING tenant, tokens, granted
     )
     SELECT tenant, granted, taken.tokens AS balance, rate FROM taken JOIN request USING (tenant)`,
    [kind, JSON.stringify(requests)],
  );
  return new Map(grants.map((grant) => [grant.tenant, grant]));
}

/** A bucket that has no row is full. */
export async function refillBucket(db: EntityManager, tenant: string, kind: BucketKind): Promise<void> {
  await db.query(`DELETE FROM token_buckets WHERE tenant = $1 AND kind = $2`, [tenant, kind]);
}
