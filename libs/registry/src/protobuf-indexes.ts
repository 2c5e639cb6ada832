// A record names its message by its place among the file's messages, and then among those nested in that one.
// protoc makes a hidden nested message of each map and group. Serializers that count in the compiled file, such as
// Python's, count those. Java's counts in the schema's text, and does not. A record does not say which wrote it.
import protobuf from 'protobufjs';
import type { Source } from '#core';
import type { ByteReader } from './byte-reader.js';
import { importedFile } from './protobuf-files.js';

/** How a topic's producers count, if that is known. */
export type Counting = Source['protobufIndexes'];

/** The messages that a file or a message declares. protobufjs does not keep their order among the fields. */
interface Outline {
  fullName: string;
  messages: Outline[];
  /** How many maps and groups it declares. */
  hidden: number;
  /** How many of its parent's maps and groups come before it. */
  hiddenBefore: number;
}

export function readIndexes(reader: ByteReader): number[] {
  const indexes: number[] = [];
  const count = reader.count();
  if (count < 0) throw new RangeError('it names no message');
  while (indexes.length < count) indexes.push(reader.count());
  return indexes.length > 0 ? indexes : [0];
}

/** The full names of the messages that the indexes could mean. */
export function messagesAt(file: Outline, indexes: number[], counting: Counting): string[] {
  let found = [file];
  for (const index of indexes) {
    found = found.flatMap(({ messages }) =>
      messages.filter(({ hiddenBefore }, place) => {
        if (counting) return index === place + (counting === 'with-maps' ? hiddenBefore : 0);
        // A registry prints fields before messages, so the producer's file may have had fewer maps before this one.
        return index >= place && index <= place + hiddenBefore;
      }),
    );
  }
  return found.map(({ fullName }) => fullName);
}

/** A file that only passes on another, with `import public`, stands for that one. */
export function outlineOf(schema: string, references: Map<string, string>): Outline {
  const tokens = tokensOf(schema);
  const { package: packageName = '', imports = [] } = protobuf.parse(schema, { keepCase: true });
  const file = scan(tokens, packageName);
  const [passedOn] = imports;
  if (file.messages.length > 0 || !passedOn || imports.length > 1 || !tokens.includes('public')) return file;
  // Emptied, so that files which import each other come to an end.
  const others = new Map([...references, [passedOn, '']]);
  return outlineOf(importedFile(passedOn, references), others);
}

function scan(tokens: string[], packageName: string): Outline {
  const file: Outline = { fullName: packageName, messages: [], hidden: 0, hiddenBefore: 0 };
  /** For each open brace, the message that it stands in. */
  const open = [file];
  let statement: string[] = [];
  for (const token of tokens) {
    const parent = open.at(-1) ?? file;
    const [keyword, name = ''] = statement.slice(-2);
    if (token === '<' && statement.join() === 'map') parent.hidden++;
    if (token === '}') open.pop();
    if (token === '{') {
      const fullName = parent.fullName ? `${parent.fullName}.${name}` : name;
      const inner: Outline = { fullName, messages: [], hidden: 0, hiddenBefore: parent.hidden };
      if (keyword === 'message' && !statement.includes('=')) parent.messages.push(inner);
      if (/^(\w+ )?group \w+ = /.test(statement.join(' '))) parent.hidden++;
      // The groups of a oneof or an extension belong to the message around it.
      open.push(keyword === 'oneof' || keyword === 'extend' ? parent : inner);
    }
    if (token === '{' || token === '}' || token === ';') statement = [];
    else statement.push(token);
  }
  return file;
}

/** Without comments and strings. */
function tokensOf(schema: string): string[] {
  const tokenizer = protobuf.tokenize(schema, false);
  const tokens = [];
  for (let token = tokenizer.next(); token !== null; token = tokenizer.next()) {
    if (token === '"' || token === "'") {
      tokenizer.next();
      tokenizer.skip(token);
    } else tokens.push(token);
  }
  return tokens;
}
