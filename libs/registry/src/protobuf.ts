import protobuf, { type NamespaceBase, type Type } from 'protobufjs';
import { ByteReader } from './byte-reader.js';
import { builtInFile } from './protobuf-built-ins.js';
import { messageJson } from './protobuf-json.js';

/** `references` are the files that it imports, by name. */
export function protobufDecoder(schema: string, references: Map<string, string>): (bytes: Buffer) => string {
  const root = new protobuf.Root();
  const added = new Set<string>();
  const add = (text: string): void => {
    const { imports = [], weakImports = [] } = protobuf.parse(text, root, { keepCase: true });
    for (const file of [...imports, ...weakImports]) {
      if (added.has(file)) continue;
      added.add(file);
      const wellKnown = protobuf.common.get(file);
      if (wellKnown) root.addJSON(wellKnown.nested ?? {});
      else add(references.get(file) ?? builtInFile(file) ?? '');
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
  const indexes: number[] = [];
  const count = reader.count();
  if (count < 0) throw new RangeError('it names no message');
  while (indexes.length < count) indexes.push(reader.count());
  return indexes.length > 0 ? indexes : [0];
}

function messageAt(parent: NamespaceBase, index: number): NamespaceBase {
  const message = parent.nestedArray.filter((nested) => nested instanceof protobuf.Type)[index];
  if (!message) throw new RangeError('it names a message that the schema does not have');
  return message;
}
