import type { Api } from '../../load/api.js';
import type { Call, Kind } from './kinds.js';
import { keyOfTenant } from './seed-operations.js';
import type { Subjects } from './subjects.js';

const WARM_UP_CALLS = 5;
const CALLS_PER_KIND = 100;
const MOST_PAGES = 3;

export interface Caller {
  api: Api;
  adminKey: string;
  subjects: Subjects;
}

export interface Timing {
  ms: number;
  rows: number;
  /** Whether it gave less than a page, and a cursor. */
  endedEarly: boolean;
}

interface Answer {
  data: unknown[] | { series?: { attempts: number }[]; deliveries?: unknown[] };
  next_cursor?: string | null;
}

/** One call at a time. The warm-up draws its own values, so it does not fetch the rows that are timed. */
export async function timeKind(caller: Caller, kind: Kind): Promise<Timing[]> {
  const timings: Timing[] = [];
  while (timings.length < WARM_UP_CALLS + CALLS_PER_KIND) {
    timings.push(...(await timePages(caller, kind, kind.draw(caller.subjects))));
  }
  return timings.slice(WARM_UP_CALLS, WARM_UP_CALLS + CALLS_PER_KIND);
}

async function timePages(
  { api, adminKey }: Caller,
  kind: Kind,
  { path, query, tenant }: Call,
): Promise<Timing[]> {
  const key = tenant === undefined ? adminKey : keyOfTenant(tenant, adminKey);
  const parameters = new URLSearchParams(query);
  const timings: Timing[] = [];
  while (timings.length < MOST_PAGES) {
    const startedAt = performance.now();
    const text = await api.call('GET', `${path}?${parameters.toString()}`, undefined, key);
    const ms = performance.now() - startedAt;

    const { data, next_cursor: cursor } = JSON.parse(text) as Answer;
    const rows = rowsIn(data);
    const isShort = rows < Number(query.limit);
    const isLast = !cursor || (kind.route.isEndless === true && isShort);
    timings.push({ ms, rows, endedEarly: isShort && !isLast });
    if (isLast) break;
    parameters.set('cursor', cursor);
  }
  return timings;
}

/** A list's items, a story's deliveries, or the steps of a series in which something happened. */
function rowsIn(data: Answer['data']): number {
  if (Array.isArray(data)) return data.length;
  return (data.deliveries ?? data.series?.filter(({ attempts }) => attempts > 0) ?? []).length;
}
