import { hash } from 'node:crypto';
import { Unreadable } from '../../event/invalid-event.js';
import { Json } from '../../event/json.js';
import { uuidText } from '../json-values.js';

export const USUAL_PLACEHOLDER = '__debezium_unavailable_value';

/** No form of a placeholder, and no blank value, is longer. */
const SHORT_BYTES = 2048;

/** What Debezium puts in a column that Postgres did not give: null, or else the zero of its type. */
const BLANK = /^(null|false|""|\[\]|\{\}|"\{\}"|"AA=="|"?0(\.0+)?"?|"(1970-01-01T?)?[0:.-]*Z?")$/;

/** A row's columns, by name. A column whose value the database did not give is there as undefined. */
export type Row = Map<string, Json | undefined>;

/** The placeholder as a text, bytes, hstore or array column holds it. */
export function placeholderForms(text: string): Set<string> {
  const bytes = text.startsWith('hex:') ? Buffer.from(text.slice('hex:'.length), 'hex') : Buffer.from(text);
  const [plain, base64] = [bytes.toString(), bytes.toString('base64')];
  const hstore = { [plain]: plain };
  // Java's UUID.nameUUIDFromBytes.
  const uuid = hash('md5', bytes, 'buffer');
  uuid.writeUInt8((uuid.readUInt8(6) & 0x0f) | 0x30, 6);
  uuid.writeUInt8((uuid.readUInt8(8) & 0x3f) | 0x80, 8);
  const lists = [[plain], [base64], [uuidText(uuid)], Array.from(new Int8Array(bytes))];
  return new Set(
    [plain, base64, hstore, JSON.stringify(hstore), ...lists].map((form) => JSON.stringify(form)),
  );
}

/** Undefined if the change has no such row. @throws Unreadable */
export function rowIn(envelope: Json, name: 'before' | 'after', placeholders: Set<string>): Row | undefined {
  const json = envelope.member(name);
  if (!json || json.isNull) return undefined;
  if (json.kind !== 'object') throw Unreadable.inField(`value.${name}`, "must be a table's row");
  const row: Row = new Map();
  for (const member of json.members) {
    const value = json.at(member);
    if (row.has(member.name)) throw Unreadable.inField(`value.${name}`, 'has a column twice');
    row.set(member.name, placeholders.has(shortText(value)) ? undefined : value);
  }
  return row;
}

export function rowJson(row: Row): Json {
  const members = [...row].flatMap(([name, value]) =>
    value ? `${JSON.stringify(name)}:${String(value.bytes)}` : [],
  );
  return Json.read(Buffer.from(`{${members.join()}}`), 'the row');
}

/**
 * Without REPLICA IDENTITY FULL, Postgres gives only an old row's key. Debezium fills the other columns with blanks or
 * their defaults, and does not say so. This takes those out of a row that looks filled in.
 */
export function withoutFillers(
  row: Row,
  after: Row | undefined,
  keyColumns: string[],
  tenantColumns: string[],
): Row {
  const isBlank = (column: string): boolean => {
    const value = row.get(column);
    return !value || BLANK.test(shortText(value));
  };
  const tenants = tenantColumns.filter((column) => !keyColumns.includes(column) && row.has(column));
  // An update has an old row only if the identity is FULL or has changed, so one that keeps its tenant is whole.
  const isKept = (column: string): boolean =>
    after?.get(column)?.bytes.equals(row.get(column)?.bytes ?? Buffer.alloc(0)) ?? false;
  if (tenants.some((column) => !isBlank(column)) && tenants.every(isKept)) return row;
  const others = [...row.keys()].filter(
    (column) => !keyColumns.includes(column) && !tenants.includes(column),
  );
  const hasZeroTenant = tenants.some((column) => isBlank(column) && row.get(column)?.isNull === false);
  if (!hasZeroTenant && !(others.length > 0 && others.every(isBlank))) return row;
  // An index that serves as the replica identity can hold the tenant too.
  const isReal = (column: string): boolean =>
    keyColumns.includes(column) || (tenants.includes(column) && !isBlank(column));
  return new Map([...row].map(([column, value]) => [column, isReal(column) ? value : undefined]));
}

function shortText(value: Json): string {
  if (value.bytes.length > SHORT_BYTES) return '';
  return value.isContainer ? JSON.stringify(value.value) : value.bytes.toString();
}
