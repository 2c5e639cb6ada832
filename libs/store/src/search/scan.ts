// Indexes for every mix of search terms would slow each delivery down. So a search takes candidates from indexes
// that each fit some of its terms, and tests them for the rest. It tries each such access path, and goes on with the one
// that gets through the history fastest. One that runs out of time says where it got to.
import type { EntityManager } from 'typeorm';
import { SECOND } from '#core';
import { Parameters } from '../sql/parameters.js';
import type { DeliveryKey } from '../transitions/open-deliveries.js';
import { ORDERS, type Cursor, type Direction } from './order.js';

const TIME_BUDGET_MS = 50;
const USUAL_FIRST_STEP = 300;
const SMALLEST_STEP = 50;
const GROWTH = 4;

/** Every match is among a path's candidates, so any path can go on from where another stopped. */
export interface AccessPath {
  /** SQL for the next `size` candidates beyond `cursor`, in its order, each with its `event` and `endpoint`. */
  candidates: (parameters: Parameters, cursor: Cursor, size: number) => string;
  firstStep?: number;
  largestStep?: number;
}

export interface Search {
  /** The likeliest first. */
  paths: AccessPath[];
  /** SQL that tests a `candidate`. */
  test: (parameters: Parameters) => string;
}

export interface Window {
  /** `since` and `until` bound the time when events were accepted. */
  since?: Date;
  until?: Date;
  cursor?: DeliveryKey;
  /** `older` if left out. What is found is in this order. */
  direction?: Direction;
  limit: number;
  budgetMs?: number;
}

export interface Found {
  keys: DeliveryKey[];
  /** Where to go on. Null at the end. */
  cursor: DeliveryKey | null;
}

/** A path, and how its last step went. */
interface Trial {
  path: AccessPath;
  last?: { size: number; ms: number; seqsPassed: number };
}

interface Step {
  path: AccessPath;
  cursor: Cursor;
  size: number;
  /** No event beyond it is in the window. */
  lastSeq: number;
  mostMatches: number;
}

/** Call it in `inIndexOrder`. */
export async function scan(db: EntityManager, { paths, test }: Search, window: Window): Promise<Found> {
  const { limit, direction = 'older', budgetMs = TIME_BUDGET_MS } = window;
  const order = ORDERS[direction];
  const [startOf, endOf] = direction === 'older' ? [seqAfter, seqBefore] : [seqBefore, seqAfter];
  const lastSeq = (await endOf(db, window)) - order.step;
  let cursor = window.cursor ?? { event: await startOf(db, window), endpoint: 0 };
  const deadline = performance.now() + budgetMs;
  const trials = paths.map((path): Trial => ({ path }));
  const keys: DeliveryKey[] = [];

  do {
    const startedAt = performance.now();
    const trial = trials.reduce((best, other) => (paceOf(other) > paceOf(best) ? other : best));
    const size = nextSizeOf(trial, deadline - startedAt);
    // One more than the page, which tells whether another follows.
    const mostMatches = limit + 1 - keys.length;
    const step = { path: trial.path, cursor: { ...cursor, order }, size, lastSeq, mostMatches };
    const { matches, reached } = await takeStep(db, step, test);

    keys.push(...matches);
    if (keys.length > limit) return { keys: keys.slice(0, limit), cursor: keys[limit - 1] ?? null };
    if (!reached) return { keys, cursor: null };
    const seqsPassed = Math.abs(cursor.event - reached.event);
    trial.last = { size, ms: performance.now() - startedAt, seqsPassed };
    cursor = reached;
  } while (performance.now() < deadline);
  return { keys, cursor };
}

/** `reached` is the step's last candidate, unless the search has come to its end or has enough. */
async function takeStep(
  db: EntityManager,
  { path, cursor, size, lastSeq, mostMatches }: Step,
  test: Search['test'],
): Promise<{ matches: DeliveryKey[]; reached?: DeliveryKey }> {
  const parameters = new Parameters();
  const rows = await db.query<(DeliveryKey & { isMatch: boolean; isLast: boolean })[]>(
    `SELECT * FROM (
       SELECT event, endpoint, (${test(parameters)}) IS TRUE AS "isMatch", row_number() OVER () = ${size} AS "isLast"
       FROM (${path.candidates(parameters, cursor, size)}) AS candidate
     ) AS tested
     WHERE "isMatch" OR "isLast" OR event ${cursor.order.beyond} ${lastSeq} LIMIT ${mostMatches}`,
    parameters.values,
  );
  const keyOf = ({ event, endpoint }: DeliveryKey): DeliveryKey => ({ event, endpoint });
  const last = rows.find(({ event, isLast }) => isLast && (lastSeq - event) * cursor.order.step >= 0);
  return { matches: rows.filter(({ isMatch }) => isMatch).map(keyOf), reached: last && keyOf(last) };
}

function paceOf({ last }: Trial): number {
  return last ? last.seqsPassed / last.ms : Infinity;
}

function nextSizeOf({ path, last }: Trial, msLeft: number): number {
  const { firstStep = USUAL_FIRST_STEP, largestStep = Infinity } = path;
  const size = last ? Math.floor(last.size * Math.min(GROWTH, msLeft / last.ms)) : firstStep;
  return Math.max(SMALLEST_STEP, Math.min(size, largestStep));
}

// Seqs follow the clock to within a second.

async function seqBefore(db: EntityManager, { since }: Window): Promise<number> {
  return (since ? await firstSeqFrom(db, since.getTime() - SECOND) : 0) - 1;
}

function seqAfter(db: EntityManager, { until }: Window): Promise<number> {
  return until ? firstSeqFrom(db, until.getTime() + SECOND) : endOfEvents(db);
}

async function endOfEvents(db: EntityManager): Promise<number> {
  const [{ seq }] = await db.query<[{ seq: number }]>('SELECT coalesce(max(seq), 0) + 1 AS seq FROM events');
  return seq;
}

/** The first seq accepted from `time` on. A binary search finds it, so events need no index by time. */
export async function firstSeqFrom(db: EntityManager, time: number): Promise<number> {
  const [{ seq }] = await db.query<[{ seq: number }]>(
    `WITH RECURSIVE bounds (low, high) AS (
       SELECT min(seq), max(seq) + 1 FROM events
       UNION ALL
       SELECT CASE WHEN is_early THEN middle + 1 ELSE low END, CASE WHEN is_early THEN high ELSE middle END
       FROM bounds, LATERAL (SELECT (low + high) / 2 AS middle) AS half,
         LATERAL (SELECT accepted_at < $1 AS is_early FROM events WHERE seq >= middle ORDER BY seq LIMIT 1) AS probe
       WHERE low < high
     )
     SELECT coalesce(max(low), 0) AS seq FROM bounds`,
    [new Date(time)],
  );
  return seq;
}
