// Confluent's serializers name a schema with a zero and its id, or a one and its GUID. Protobuf's message indexes
// follow. All of that stands either before the data or in a header.
import { uuidText, type SourceRecord } from '#core';

export type Part = 'key' | 'value';

export const SCHEMA_HEADERS = { key: '__key_schema_id', value: '__value_schema_id' };

const ID_END = 5;
const GUID_END = 17;

export interface SchemaName {
  /** A number, or a GUID. */
  id: number | string;
  /** Each of a registry's contexts has ids of its own, and the subject tells which is meant. */
  subject: string;
}

export interface Encoded extends SchemaName {
  /** Any message indexes, and then the data. */
  data: Buffer;
}

/** Undefined if that part names no schema. As in Confluent's readers, a header comes before the leading bytes. */
export function encodedPart(record: SourceRecord, part: Part): Encoded | undefined {
  const bytes = record[part];
  if (!bytes) return undefined;
  const header = record.headers.get(SCHEMA_HEADERS[part]);
  const start = header ?? bytes;
  const id = idIn(start);
  // No schema has the id 0, and a key that is a small 64-bit number starts so.
  if (id === undefined || (id === 0 && part === 'key')) return undefined;
  const rest = start.subarray(typeof id === 'number' ? ID_END : GUID_END);
  return { id, subject: `${record.topic}-${part}`, data: header ? Buffer.concat([rest, bytes]) : rest };
}

function idIn(bytes: Buffer): number | string | undefined {
  if (bytes[0] === 0 && bytes.length >= ID_END) return bytes.readUInt32BE(1);
  return bytes[0] === 1 && bytes.length >= GUID_END ? uuidText(bytes.subarray(1, GUID_END)) : undefined;
}
