// Schemas come from many generators and drafts. This rewrites what Ajv would refuse or misread into what it knows.
import { ANNOTATIONS, schemasIn } from '#core';

type Schema = Record<string, unknown>;

export type Draft = '07' | '2019' | '2020';

const COMBINERS = ['$ref', 'allOf', 'anyOf', 'oneOf'];

/** Changes the schema in place, and tells which draft's rules then apply. */
export function normalizeSchema(root: Schema): Draft {
  const declared = String(root.$schema);
  const schemas = [...schemasIn(root)];
  const ids = new Set<unknown>();
  for (const schema of schemas) {
    // Ajv could mistake an `$id` inside an annotation for a schema's.
    for (const keyword of [...ANNOTATIONS, '$schema']) Reflect.deleteProperty(schema, keyword);
    moveDraft4Id(schema, /draft-0[45]/.test(declared));
    // Generators repeat the `$id` of a part that they copy. References go to the first.
    if (ids.has(schema.$id) && !hasLocalDefinitions(schema)) delete schema.$id;
    if (schema.$id !== undefined) ids.add(schema.$id);
    moveDraft4Bound(schema, 'exclusiveMinimum', 'minimum');
    moveDraft4Bound(schema, 'exclusiveMaximum', 'maximum');
    spellOutNullable(schema);
  }

  if (/draft-0[4-7]/.test(declared)) return '07';
  if (declared.includes('2019-09')) return '2019';
  if (declared.includes('2020-12') || schemas.some((schema) => 'prefixItems' in schema)) return '2020';
  // With no draft named, these two forms show that it was written for an older one.
  if (schemas.some(({ $id }) => typeof $id === 'string' && /#./.test($id))) return '07';
  return schemas.some(({ items }) => Array.isArray(items)) ? '2019' : '2020';
}

function hasLocalDefinitions(schema: Schema): boolean {
  return '$defs' in schema || 'definitions' in schema;
}

function moveDraft4Id(schema: Schema, isDraft4: boolean): void {
  if (typeof schema.id !== 'string') return;
  if (isDraft4) schema.$id ??= schema.id;
  delete schema.id;
}

/** Draft 4 and OpenAPI 3.0 write `minimum: 0, exclusiveMinimum: true`. */
function moveDraft4Bound(schema: Schema, exclusive: string, inclusive: string): void {
  if (schema[exclusive] === true && inclusive in schema) schema[exclusive] = schema[inclusive];
  else if (typeof schema[exclusive] === 'boolean') Reflect.deleteProperty(schema, exclusive);
}

/** OpenAPI 3.0's `nullable`, which generators also put beside an `enum` or a `$ref`. */
function spellOutNullable(schema: Schema): void {
  const isNullable = schema.nullable === true;
  if (typeof schema.nullable === 'boolean') delete schema.nullable;
  if (!isNullable) return;
  if (schema.type !== undefined) schema.type = [...new Set([schema.type, 'null'].flat())];
  if (Array.isArray(schema.enum) && !schema.enum.includes(null)) schema.enum.push(null);
  const combined = Object.entries(schema).filter(([keyword]) => COMBINERS.includes(keyword));
  if (combined.length === 0) return;
  for (const [keyword] of combined) Reflect.deleteProperty(schema, keyword);
  schema.allOf = [{ if: { type: 'null' }, else: Object.fromEntries(combined) }];
}

/** Escapes and classes that JavaScript's older syntax would silently take for plain letters. */
const MISREAD_WITHOUT_UNICODE = /\\[^\dbBcdDfknrsStuvwWx\W]|\\[ux]\{|\[:[a-z]+:\]/;
const ANCHORS: Partial<Record<string, string>> = { A: '^', z: '$', Z: '$' };

/** Compiles a `pattern` as people write it for Python, Java, Ruby or JavaScript with no `u` flag. */
export function regExpOf(pattern: string): RegExp {
  const flags = pattern.startsWith('(?i)') ? 'i' : '';
  const source = pattern
    .replace(/^\(\?i\)/, '')
    .replace(/(\\[dsw]|\\p\{\w+\})-|\\(.)|\(\?P</g, (whole, set?: string, escaped?: string) => {
      if (set) return `${set}\\x2d`;
      if (!escaped) return '(?<';
      const isPunctuation = /[ -~]/.test(escaped) && !/[a-z\d]/i.test(escaped);
      return isPunctuation ? `\\x${escaped.charCodeAt(0).toString(16)}` : (ANCHORS[escaped] ?? whole);
    });
  for (const mode of MISREAD_WITHOUT_UNICODE.test(source) ? ['u'] : ['u', '']) {
    try {
      return new RegExp(source, flags + mode);
    } catch {
      continue;
    }
  }
  throw new Error(
    `its pattern ${JSON.stringify(pattern)} is not a regular expression that JavaScript can read`,
  );
}
