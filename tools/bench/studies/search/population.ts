import { hash } from 'node:crypto';
import { newId } from '#core';

export const TENANTS = 3000;
export const TYPES = 200;
export const HISTORY_DAYS = 30;
export const RARE_SUCCESS = 206;

const ENDPOINTS = 10_000;
const ENDPOINTS_OF_WIDEST = 1000;
/** A rare type, which every endpoint of the widest tenant takes. */
const BROADCAST_TYPE = 100;

/** The times are in days ago. */
export interface Outage {
  from: number;
  until: number;
  reason: 'exhausted' | 'refused' | 'disabled';
  response: number | null;
  error?: string;
}

/** Tenants and types are numbered from 1, the busiest first. */
export interface SeededEndpoint {
  seq: number;
  id: string;
  tenant: number;
  copy: number;
  /** Null for all of them. */
  types: number[] | null;
  success: number;
  outage?: Outage;
  /** Since so many days ago, its deliveries have had this status. */
  lately?: { days: number; status: 'pending' | 'retrying' | 'cancelled' };
}

const CAUSES: Omit<Outage, 'from' | 'until'>[] = [
  { reason: 'exhausted', response: 500 },
  { reason: 'exhausted', response: 502 },
  { reason: 'exhausted', response: null, error: 'No answer came within the timeout.' },
  { reason: 'refused', response: 404 },
  { reason: 'refused', response: 401 },
  { reason: 'disabled', response: 410 },
];

/** The same installation every time, but for its ids. */
export function planEndpoints(): SeededEndpoint[] {
  const places = endpointCounts().flatMap((count, index) =>
    Array.from({ length: count }, (_, copy) => ({ tenant: index + 1, copy })),
  );
  // Shuffled, so that a tenant's endpoints are not neighbours in an index.
  return places
    .map((place) => ({ ...place, order: hash('sha256', `${place.tenant}/${place.copy}`) }))
    .sort((a, b) => a.order.localeCompare(b.order))
    .map(({ tenant, copy }, index) => ({
      seq: index + 1,
      id: newId('wh'),
      tenant,
      copy,
      types: typesOf(tenant, copy),
      success: successOf(index + 1),
      outage: outageOf(tenant, index + 1),
      lately: latelyOf(tenant, index + 1),
    }));
}

function endpointCounts(): number[] {
  const counts = Array.from({ length: TENANTS }, (_, index) =>
    index === 0 ? ENDPOINTS_OF_WIDEST : 1 + Math.floor(60 / Math.sqrt(index)),
  );
  const missing = ENDPOINTS - counts.reduce((sum, count) => sum + count);
  return counts.map((count, index) => count + Number(index > 0 && index <= missing));
}

/** Every tenth tenant has no endpoint that takes all types, so most of its events go nowhere. */
function typesOf(tenant: number, copy: number): number[] | null {
  if (copy === 0 && tenant % 10 !== 0) return null;
  const own = [1 + ((tenant + copy) % TYPES), 1 + ((tenant * copy + TYPES / 2) % TYPES)];
  return [...new Set(tenant === 1 ? [...own, BROADCAST_TYPE] : own)];
}

function successOf(seq: number): number {
  if (seq % 2000 === 0) return RARE_SUCCESS;
  if (seq % 50 === 0) return 201;
  if (seq % 20 === 0) return 202;
  return seq % 8 === 0 ? 204 : 200;
}

function outageOf(tenant: number, seq: number): Outage | undefined {
  if (tenant === 1) return { from: 21.5, until: 21, reason: 'exhausted', response: 503 };
  if (tenant === 2) return { from: 27, until: 22, reason: 'exhausted', response: 504 };
  const cause = CAUSES[seq % 37];
  const from = 9 + (seq % 20);
  return cause && { from, until: from - 1.25, ...cause };
}

/** One busy tenant has been paused for days, and another's receivers are failing. */
function latelyOf(tenant: number, seq: number): SeededEndpoint['lately'] {
  if (tenant === 3) return { days: 4, status: 'pending' };
  if (tenant === 4) return { days: 2, status: 'retrying' };
  if (tenant === 1) return undefined;
  if (seq % 101 === 0) return { days: 1 + (seq % 13), status: 'pending' };
  if (seq % 103 === 0) return { days: 1, status: 'retrying' };
  return seq % 499 === 0 ? { days: 5, status: 'cancelled' } : undefined;
}
