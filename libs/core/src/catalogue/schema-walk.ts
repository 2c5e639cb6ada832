import type { Tree } from './document-text.js';

/** Keywords whose members have names that the author chose, so `id` or `nullable` there is not a keyword. */
const SCHEMAS_BY_NAME = new Set([
  ...['properties', 'patternProperties', 'definitions', '$defs', 'dependencies', 'dependentSchemas'],
  'schemas',
]);
const DATA_KEYWORDS = new Set(['const', 'enum', 'dependentRequired']);
/** Keywords that hold data, and check nothing. */
export const ANNOTATIONS = ['example', 'examples', 'default'];

/**
 * A schema and all within it, but for those that `skips` and theirs. It looks under unknown keywords too, since a
 * `$ref` can lead there, as to OpenAPI's `components`.
 */
export function* schemasIn(value: unknown, skips?: (schema: Tree) => boolean): Generator<Tree> {
  if (typeof value !== 'object' || value === null || skips?.(value as Tree)) return;
  if (!Array.isArray(value)) yield value as Tree;
  for (const [keyword, member] of Object.entries<unknown>(value as Tree)) {
    if (DATA_KEYWORDS.has(keyword) || ANNOTATIONS.includes(keyword)) continue;
    yield* schemasIn(SCHEMAS_BY_NAME.has(keyword) ? Object.values(member ?? {}) : member, skips);
  }
}

/** Whether the pointers within a schema start from it, and not from the document that holds it. */
export function isResource({ $id }: Tree): boolean {
  return typeof $id === 'string' && !$id.startsWith('#');
}

/** Whether a `$ref` is a path from the root of its own document. */
export function isPointer(reference: unknown): reference is `#${string}` {
  return typeof reference === 'string' && /^#(\/|$)/.test(reference);
}

/** What a pointer such as `#/components/schemas/Order` leads to, if anything. */
export function follow(root: unknown, pointer: string): unknown {
  return pointer
    .split('/')
    .slice(1)
    .map((step) => percentDecoded(step).replaceAll('~1', '/').replaceAll('~0', '~'))
    .reduce(
      (value: unknown, step) =>
        typeof value === 'object' && value !== null && Object.hasOwn(value, step)
          ? (value as Tree)[step]
          : undefined,
      root,
    );
}

function percentDecoded(step: string): string {
  try {
    return decodeURIComponent(step);
  } catch {
    return step;
  }
}

/** `wanted`, or that with a number if it is taken. It is added to `taken`. */
export function unusedName(wanted: string, taken: Set<string>): string {
  let name = wanted;
  for (let number = 2; taken.has(name); number++) name = `${wanted}_${number}`;
  taken.add(name);
  return name;
}

/** A name that OpenAPI allows for a component, and that needs no escaping in a pointer. */
export function componentName(text: string, taken: Set<string>): string {
  return unusedName(text.replace(/[^\w.-]|^(?=__proto__$)/g, '_'), taken);
}
