import type { EntityManager } from 'typeorm';
import { statusesOf, type DeadReason, type DeliveryStatus, type StatusTerm } from '#core';
import type { Parameters } from '../sql/parameters.js';
import {
  INDEXED_STATUSES,
  LOWEST_INDEXED_RESPONSE,
  ofAllEndpoints,
  ofAny,
  ofCause,
  ofEvents,
  ofFewOpen,
  ofFewThatDied,
  ofOneEndpoint,
  ofResponses,
  ofRetries,
  ofSeveralEndpoints,
  type Mark,
} from './delivery-indexes.js';
import { inIndexOrder } from './index-order.js';
import { scan, type Found, type AccessPath, type Search, type Window } from './scan.js';
import { eventIndexesFor, eventTest, type EventTerms } from './search-events.js';

const BY_SCRIPT = `(cancel_reason = 'transform') IS TRUE`;

/** SQL for each group of statuses. A delivery that its endpoint's script cancelled is `skipped`, and has not failed. */
const STATUS_GROUPS = {
  waiting: `status IN ('pending', 'retrying')`,
  failed: `status IN ('dead', 'cancelled') AND NOT ${BY_SCRIPT}`,
  skipped: `status = 'cancelled' AND ${BY_SCRIPT}`,
  'delivered or skipped': `(status = 'delivered' OR ${BY_SCRIPT})`,
};
type StatusGroup = keyof typeof STATUS_GROUPS;

export interface DeliveryTerms extends EventTerms {
  endpoint?: number;
  status?: DeliveryStatus | StatusGroup;
  responseStatus?: StatusTerm;
  lastError?: string;
  deadReason?: DeadReason;
  finishedSince?: Date;
  finishedUntil?: Date;
  /** Leaves out the deliveries of deleted endpoints. */
  isReplayable?: true;
  /** Only retrying deliveries that have used one of these counts of steps. */
  stepsUsed?: number[];
}

export const IS_REPLAYABLE =
  '(endpoint_seq NOT IN (SELECT seq FROM endpoints WHERE NOT active AND deleted_at IS NOT NULL))';

/** `narrower` is a further test, and more paths to the deliveries that pass it. */
export async function searchDeliveries(
  db: EntityManager,
  terms: DeliveryTerms & Window,
  narrower?: Search,
): Promise<Found> {
  const owners = await ownersOf(db, terms);
  if (owners?.length === 0) return { keys: [], cursor: null };
  const { type, types, channel, tagSha256, key, since, until, publicOnly } = terms;
  // The event costs a lookup, so it comes last. `CASE` stops at a null, which `AND` would not.
  const test = (parameters: Parameters): string => `
    CASE WHEN endpoint_seq IS NOT NULL AND ${parameters.where({ 'endpoint_seq = ANY (?)': owners })}
      AND ${deliveryTest(parameters, terms)} AND ${narrower?.test(parameters) ?? 'true'}
    THEN ${eventTest(parameters, { type, types, channel, tagSha256, key, since, until, publicOnly })} END`;
  return inIndexOrder(db, async (transaction) => {
    const paths = [...(await pathsFor(transaction, terms, owners)), ...(narrower?.paths ?? [])];
    return scan(transaction, { paths, test }, terms);
  });
}

/** SQL that tests a row of `deliveries`. */
export function deliveryTest(parameters: Parameters, terms: DeliveryTerms): string {
  const { status } = terms;
  return parameters.where({
    'endpoint_seq = ?': terms.endpoint,
    ...(isGroup(status) ? { [`(${STATUS_GROUPS[status]}) = ?`]: true } : { 'status = ?': status }),
    'response_status = ANY (?)': terms.responseStatus && statusesOf(terms.responseStatus),
    'last_error = ?': terms.lastError,
    'dead_reason = ?': terms.deadReason,
    'finished_at >= ?': terms.finishedSince,
    'finished_at < ?': terms.finishedUntil,
    [`${IS_REPLAYABLE} = ?`]: terms.isReplayable,
    "status = 'retrying' AND steps_used = ANY (?)": terms.stepsUsed,
  });
}

function isGroup(status: DeliveryTerms['status']): status is StatusGroup {
  return status !== undefined && status in STATUS_GROUPS;
}

/** The endpoints that the terms allow. Undefined for all of them. */
export async function ownersOf(
  db: EntityManager,
  { endpoint, tenant }: DeliveryTerms,
): Promise<number[] | undefined> {
  if (endpoint !== undefined) return [endpoint];
  if (tenant === undefined) return undefined;
  const rows = await db.query<{ seq: number }[]>('SELECT seq FROM endpoints WHERE tenant = $1', [tenant]);
  return rows.map(({ seq }) => seq);
}

async function pathsFor(
  db: EntityManager,
  terms: DeliveryTerms & Window,
  owners: number[] | undefined,
): Promise<AccessPath[]> {
  const byEvent = (await eventIndexesFor(db, terms)).map((index) =>
    ofEvents(index, terms, indexedStatusOf(terms)),
  );
  if (terms.eventId !== undefined) return byEvent;

  const marked = await ofMarks(db, terms, (mark) => ofOwners(owners, terms.limit, mark));
  const byRow = marked.length > 0 ? marked : ofOwners(owners, terms.limit);
  const isEventTelling =
    (terms.tagSha256 ?? terms.key) !== undefined ||
    ((terms.type ?? terms.types) !== undefined && marked.length === 0);
  return [
    ...(terms.stepsUsed ? [ofRetries(terms.stepsUsed)] : []),
    ...(isEventTelling ? [...byEvent, ...byRow] : [...byRow, ...byEvent]),
    ...(terms.status === 'pending' || terms.status === 'waiting' ? await ofFewOpen(db, owners) : []),
    ...(terms.status === 'dead' ? await ofDeaths(db, terms) : []),
  ];
}

function ofOwners(owners: number[] | undefined, pageSize: number, mark?: Mark): AccessPath[] {
  if (!owners) return [ofAllEndpoints(mark)];
  if (owners.length === 1) return owners.map((owner) => ofOneEndpoint(owner, mark));
  return [ofSeveralEndpoints(owners, pageSize, mark), ofAllEndpoints(mark)];
}

async function ofDeaths(
  db: EntityManager,
  { lastError, deadReason, finishedSince, finishedUntil }: DeliveryTerms,
): Promise<AccessPath[]> {
  return [
    ...(lastError === undefined ? [] : [ofCause('last_error', lastError)]),
    ...(deadReason === undefined ? [] : [ofCause('dead_reason', deadReason)]),
    ...((finishedSince ?? finishedUntil) ? await ofFewThatDied(db, finishedSince, finishedUntil) : []),
  ];
}

function indexedStatusOf({ status }: DeliveryTerms): (typeof INDEXED_STATUSES)[number] | undefined {
  return status === 'skipped' ? 'cancelled' : INDEXED_STATUSES.find((indexed) => indexed === status);
}

/** These are the conditions of the partial indexes. */
async function ofMarks(
  db: EntityManager,
  terms: DeliveryTerms,
  pathsOf: (mark: Mark) => AccessPath[],
): Promise<AccessPath[]> {
  const { responseStatus } = terms;
  const status = indexedStatusOf(terms);
  const responses = responseStatus ? statusesOf(responseStatus) : [];
  const paths = responses.some((response) => response >= LOWEST_INDEXED_RESPONSE)
    ? await ofResponses(db, responses, pathsOf)
    : [];
  const ofStatus = (value: DeliveryStatus): AccessPath[] =>
    pathsOf({ column: 'status', type: 'text', value: (parameters) => parameters.add(value) });
  if (status) paths.push(...ofStatus(status));
  if (terms.status === 'failed') {
    const cancelled = ofStatus('cancelled');
    paths.push(...ofStatus('dead').map((dead, index) => ofAny([dead, ...cancelled.slice(index, index + 1)])));
  }
  return paths;
}
