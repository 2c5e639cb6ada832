import { DocumentFault, isTree, type Tree } from './document-text.js';
import { componentName, follow, isPointer, isResource, schemasIn } from './schema-walk.js';

/** A copy of a part of the document, and the pointer to where it is in the bundle. */
interface Part {
  schema: unknown;
  place: string;
}

export function notInDocument(reference: string): DocumentFault {
  return new DocumentFault(
    reference.startsWith('#')
      ? `refers to ${reference}, which is not in the document`
      : `refers to ${reference}, and Hookline fetches nothing; bundle the document into one file first`,
  );
}

/** A schema of a document as one that stands alone. What it refers to is copied into its `$defs`. */
export function bundleSchema(document: Tree, schema: Tree): unknown {
  // A schema that only names a component is that component.
  const { $ref: named, ...others } = schema;
  const home = isPointer(named) && Object.keys(others).length === 0 ? named : undefined;
  const root = structuredClone(home === undefined ? schema : follow(document, home));
  if (home !== undefined && root === undefined) throw notInDocument(home);
  if (!isTree(root)) return root;

  const parts: Part[] = [{ schema: root, place: '#' }];
  const places = new Map<string, string>();
  const names = new Set(Object.keys(root.$defs ?? {}));
  const copies: Tree = {};

  const placeOfCopy = (pointer: string): string => {
    if (home !== undefined && `${pointer}/`.startsWith(`${home}/`)) return `#${pointer.slice(home.length)}`;
    const known = places.get(pointer);
    if (known) return known;
    const name = componentName(pointer.replace(/^#\/(components\/schemas\/)?/, ''), names);
    const copy = (copies[name] = structuredClone(follow(document, pointer)));
    // Its pointers must start from the bundle's root.
    if (isTree(copy) && isResource(copy)) delete copy.$id;
    const place = `#/$defs/${name}`;
    places.set(pointer, place);
    parts.push({ schema: copy, place });
    return place;
  };

  for (const part of parts) {
    const schemas = [...schemasIn(part.schema)];
    for (const inner of schemas) {
      const { $ref } = inner;
      if (typeof $ref !== 'string') continue;
      if (!isPointer($ref)) {
        const component = schemas.some(({ $id }) => $id === $ref)
          ? undefined
          : componentWithId(document, $ref);
        if (component) inner.$ref = placeOfCopy(component);
      } else if (follow(part.schema, $ref) !== undefined) {
        // Authors point to a component's own `$defs` as if it were a file.
        inner.$ref = part.place + $ref.slice(1);
      } else if (follow(document, $ref) !== undefined) {
        inner.$ref = placeOfCopy($ref);
      }
      // Any other is left as it is. It may be to an anchor or an `$id`, and the schema's check says if it leads nowhere.
    }
  }
  if (places.size > 0) root.$defs = { ...(root.$defs as Tree | undefined), ...copies };
  return root;
}

function componentWithId(document: Tree, id: string): string | undefined {
  const components = Object.entries(follow(document, '#/components/schemas') ?? {});
  const [name] = components.find(([, schema]) => isTree(schema) && schema.$id === id) ?? [];
  return name === undefined ? undefined : `#/components/schemas/${name}`;
}
