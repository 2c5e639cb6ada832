import protobuf, { type INamespace, type NamespaceBase, type Type } from 'protobufjs';
import { ByteReader } from './byte-reader.js';
import { messageJson } from './protobuf-json.js';

/** Registries know these, and so list no reference for them. */
const BUILT_IN: Partial<Record<string, string>> = {
  'confluent/type/decimal.proto':
    'confluent.type; message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }',
  'google/type/date.proto': 'google.type; message Date { int32 year = 1; int32 month = 2; int32 day = 3; }',
  'google/type/decimal.proto': 'google.type; message Decimal { string value = 1; }',
  'google/type/latlng.proto': 'google.type; message LatLng { double latitude = 1; double longitude = 2; }',
  'google/type/money.proto':
    'google.type; message Money { string currency_code = 1; int64 units = 2; int32 nanos = 3; }',
};

/** `references` are the files that it imports, by name. */
export function protobufDecoder(schema: string, references: Map<string, string>): (bytes: Buffer) => string {
  const root = new protobuf.Root();
  const added = new Set<string>();
  const add = (text: string): void => {
    for (const file of protobuf.parse(text, root, { keepCase: true }).imports ?? []) {
      if (added.has(file)) continue;
      added.add(file);
      const wellKnown = protobuf.common.get(file) as INamespace | null;
      const builtIn = BUILT_IN[file] && `syntax = "proto3"; package ${BUILT_IN[file]}`;
      if (wellKnown) root.addJSON(wellKnown.nested ?? {});
      else add(references.get(file) ?? builtIn ?? '');
    }
  };
  add(schema);
  // Parsed alone, to tell its own messages from those of its imports.
  const own = protobuf.parse(schema, { keepCase: true });
  const file = own.package ? own.root.define(own.package) : own.root;
  const types = new Map<string, Type>();

  return (bytes) => {
    const reader = new ByteReader(bytes);
    const indexes = indexesIn(reader);
    let type = types.get(indexes.join());
    if (!type) types.set(indexes.join(), (type = root.lookupType(indexes.reduce(messageAt, file).fullName)));
    return messageJson(type, type.decode(reader.take(reader.remaining)));
  };
}

/** Which message of the file it is: its place among the outermost, then among those nested in that. */
function indexesIn(reader: ByteReader): number[] {
  const indexes = [];
  for (let left = reader.count(); left > 0; left--) indexes.push(reader.count());
  return indexes.length > 0 ? indexes : [0];
}

function messageAt(parent: NamespaceBase, index: number): NamespaceBase {
  const message = parent.nestedArray.filter((nested) => nested instanceof protobuf.Type)[index];
  if (!message) throw new RangeError('it names a message that the schema does not have');
  return message;
}
