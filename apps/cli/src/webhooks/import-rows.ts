import { isTree, parseJson, takeBatch, type BatchLimit } from '#core';
import { chunksOf } from '../input/read-input.js';
import { describePlace, splitJson, type Item, type Place } from '../input/split-json.js';
import { note } from '../terminal/output.js';

/** A call may have 1 MiB, and this leaves room for what surrounds the rows. */
const MOST_BYTES_PER_CALL = 1024 * 1024 - 1024;
const PER_CALL: BatchLimit<{ bytes: number }> = {
  items: 200,
  bytes: MOST_BYTES_PER_CALL,
  bytesOf: ({ bytes }) => bytes,
};

type Fields = Record<string, unknown>;

export interface Row {
  place: Place;
  fields: Fields;
  bytes: number;
  /** Set if the row is invalid, in which case it is not sent. */
  fault?: string;
}

interface Tenants {
  /** Written into each row that names none. */
  given?: string;
  /** What Hookline would assume for such a row. */
  implied?: string;
}

/** Reads the whole file first, since Hookline notices the same webhook twice only within one call. */
export async function readRows(path: string, { given, implied }: Tenants): Promise<Row[]> {
  const rows: Row[] = [];
  const seen = new Map<string, Place>();
  const items: Item[][] = [];
  for await (const arrived of splitJson(chunksOf(path))) items.push(arrived);
  for (const { place, value } of valuesOf(items.flat())) {
    if (!isTree(value)) {
      rows.push({ place, fields: {}, bytes: 0, fault: 'it is not a JSON object' });
      continue;
    }
    const fields = { ...value, tenant: value.tenant ?? given };
    const bytes = Buffer.byteLength(JSON.stringify(fields)) + ','.length;
    const fault =
      bytes > MOST_BYTES_PER_CALL
        ? 'it is too large for a call of 1 MiB'
        : repeatOf({ ...fields, tenant: fields.tenant ?? implied }, place, seen);
    rows.push({ place, fields, bytes, fault });
  }
  return rows;
}

/** A page of Svix's list stands for its endpoints, which are numbered through all the pages. */
function valuesOf(items: Item[]): { place: Place; value: unknown }[] {
  let position = 0;
  let lastPage: Fields | undefined;
  const values = items.flatMap(({ place, json }) => {
    const value = parseJson(json);
    if (!isTree(value) || !Array.isArray(value.data) || !('done' in value)) return [{ place, value }];
    lastPage = value;
    return value.data.map((row: unknown) => ({ place: { position: ++position }, value: row }));
  });
  if (lastPage?.done === false) {
    note("The input ends before Svix's list does. Import the pages that follow too.");
  }
  return values;
}

/** As Hookline does, knows a webhook by one of its ids, or without any by its URL. */
function repeatOf(
  { tenant, url, destination, external_id, svix_id, id }: Fields,
  place: Place,
  seen: Map<string, Place>,
): string | undefined {
  const address = destination ?? (typeof url === 'string' ? url.trim() : undefined);
  if (address === undefined) return undefined;
  const byUrl = JSON.stringify([tenant, 'url', address]);
  const [field, value] = Object.entries({ external_id, svix_id, id }).find(([, given]) => given) ?? [];
  const identity = field ? JSON.stringify([tenant, field, value]) : byUrl;
  const earlier = seen.get(identity);
  if (earlier) {
    return `${describePlace(earlier)} has the same ${field ?? 'url; give each an external_id'}`;
  }
  seen.set(identity, place).set(byUrl, seen.get(byUrl) ?? place);
  return undefined;
}

/** Groups rows, in their order, into what one call can take. */
export function* callsOf<Sized extends { bytes: number }>(rows: Sized[]): Generator<Sized[], void> {
  const left = [...rows];
  while (left.length > 0) yield takeBatch<Sized>(left, PER_CALL);
}
