import protobuf, { type Root, type Type } from 'protobufjs';
import { BUILT_IN_FILES, builtInFile } from './protobuf-built-ins.js';
import { countDecoding } from './protobuf-budget.js';

/** The text of an imported file. One that only defines options may be unknown, and is then empty. */
export function importedFile(name: string, references: Map<string, string>): string {
  return references.get(name) ?? builtInFile(name) ?? '';
}

/** The types of a file and of all that it imports. */
export function loadTypes(schema: string, references: Map<string, string>): Root {
  const root = new protobuf.Root();
  const added = new Set<string>();
  const add = (text: string): void => {
    const { imports = [], weakImports = [] } = protobuf.parse(text, root, { keepCase: true });
    for (const file of [...imports, ...weakImports]) {
      if (added.has(file)) continue;
      added.add(file);
      add(importedFile(file, references));
    }
  };
  add(schema);
  countDecoding(root);
  return root;
}

let builtInTypes: Root | undefined;

/** The message with this full name, among a schema's types or the built-in ones. */
export function messageNamed(name: string, root: Root): Type | undefined {
  const find = (types: Root): Type | undefined => {
    const found = name.split('.').reduce(childOf, types);
    return found instanceof protobuf.Type ? found : undefined;
  };
  return (
    find(root) ??
    find((builtInTypes ??= loadTypes(BUILT_IN_FILES.map((file) => `import "${file}";`).join(''), new Map())))
  );
}

/** protobufjs's own lookup also searches other scopes, and remembers each name that a record asks for. */
function childOf(parent: unknown, name: string): unknown {
  return parent instanceof protobuf.Namespace ? parent.get(name) : undefined;
}
