import protobuf, { type Type } from 'protobufjs';
import { ByteReader } from './byte-reader.js';
import { resetBudget } from './protobuf-budget.js';
import { loadTypes, messageNamed } from './protobuf-files.js';
import { messagesAt, outlineOf, readIndexes, type Counting } from './protobuf-indexes.js';
import { messageJson } from './protobuf-json.js';

/** `references` are the files that it imports, by name. */
export function protobufDecoder(
  schema: string,
  references: Map<string, string>,
): (bytes: Buffer, counting?: Counting) => string {
  const root = loadTypes(schema, references);
  const file = outlineOf(schema, references);
  const known = new Map<string, Type[]>();

  const typesAt = (indexes: number[], counting: Counting): Type[] => {
    const key = `${indexes.join()} ${counting ?? ''}`;
    const types =
      known.get(key) ??
      messagesAt(file, indexes, counting)
        .flatMap((name) => messageNamed(name, root) ?? [])
        .filter((type) => type.options?.map_entry !== true);
    if (types.length === 0) throw new RangeError('it names a message that the schema does not have');
    known.set(key, types);
    return types;
  };

  return (bytes, counting) => {
    resetBudget();
    const reader = new ByteReader(bytes);
    const types = typesAt(readIndexes(reader), counting);
    const message = reader.take(reader.remaining);
    const [only] = types;
    return only && types.length === 1 ? messageJson(only, only.decode(message)) : onlyReading(types, message);
  };
}

/** Where the indexes could mean several messages, the bytes must leave no doubt. */
function onlyReading(types: Type[], message: Buffer): string {
  const [json, other] = new Set(types.flatMap((type) => exactJson(type, message) ?? []));
  if (json !== undefined && other === undefined) return json;
  const names = types.map(({ fullName }) => fullName.slice(1)).join(' or ');
  throw new RangeError(
    `it could be ${names}, since serializers differ on whether a map field counts as a nested message. ` +
      'Set protobuf_indexes on its source',
  );
}

/** Undefined unless the type accounts for every byte. */
function exactJson(type: Type, bytes: Buffer): string | undefined {
  const reader = protobuf.Reader.create(bytes);
  reader.discardUnknown = false;
  let message;
  resetBudget();
  try {
    message = type.decode(reader);
  } catch {
    return undefined;
  }
  return hasUnknownFields(message) ? undefined : messageJson(type, message);
}

function hasUnknownFields(value: unknown): boolean {
  if (typeof value !== 'object' || value === null || value instanceof Uint8Array) return false;
  const isMessage = value instanceof protobuf.Message;
  return (isMessage && Object.hasOwn(value, '$unknowns')) || Object.values(value).some(hasUnknownFields);
}
