import { isDeepStrictEqual } from 'node:util';
import { jsonMembers, parseJson, trimmed, type Described } from '#core';
import { checkStorable } from '../http/input.pipe.js';
import { Problem } from '../http/problem.js';
import type { DescribedFields } from './event-type.schemas.js';

const LONG_INTEGERS = /(?<![\d.])\d{16,}/g;

/** The schema and example of a type or a version. `body` is what its fields were read from, and `prefix` its place. */
export function describedIn(
  fields: DescribedFields,
  body: Buffer,
  stored: Described | null | undefined,
  prefix = '',
): Described {
  return {
    schema: textOf('schema', fields, body, stored, prefix),
    example: textOf('example', fields, body, stored, prefix),
  };
}

/** A field as JSON text, so that its numbers stay exact. It can be given as a value, as text or as both. */
function textOf(
  field: 'schema' | 'example',
  fields: DescribedFields,
  body: Buffer,
  stored: Described | null | undefined,
  prefix: string,
): string | null {
  const textField = `${field}_json` as const;
  const refuse = (message: string): never => {
    throw Problem.inField(prefix + textField, message);
  };
  const given = fields[field] ?? undefined;
  const text = fields[textField] ?? undefined;
  if (text === undefined) return given === undefined ? null : writtenIn(body, field);

  const json = trimmed(Buffer.from(text));
  const value = parseJson(json);
  if (value === undefined) refuse('is not valid JSON');
  checkStorable(value, [prefix + textField], 'body');
  if (field === 'schema' && (typeof value !== 'object' || Array.isArray(value))) {
    refuse('must hold a JSON object');
  }
  if (field === 'schema' && fields.schema === null && text === stored?.schema) {
    refuse('keeps the schema, and schema removes it; leave out the one that you do not mean');
  }
  if (given === undefined || isDeepStrictEqual(given, value)) return value === null ? null : json.toString();

  // If the text equals the stored one, the caller edited the value, so the value wins. If only the text differs, it may
  // be an edit or the stale half of a repeated call, so it is refused.
  if (text !== stored?.[field]) refuse(`differs from ${field}; leave out the one that you did not change`);
  const edited = writtenIn(body, field);
  const rounded = text.match(LONG_INTEGERS)?.find((digits) => wasRounded(digits, edited ?? ''));
  if (rounded) {
    refuse(`has ${rounded}, which ${field} has rounded; make the change here, and leave ${field} out`);
  }
  return edited;
}

function wasRounded(digits: string, json: string): boolean {
  return !json.includes(digits) && json.includes(String(Number(digits)));
}

function writtenIn(body: Buffer, field: string): string | null {
  return writtenMember(body, field)?.toString() ?? null;
}

/** The body may be an earlier answer sent back whole, with the fields inside `data`. */
export function writtenMember(body: Buffer, field: string): Buffer | undefined {
  return memberOf(body, field) ?? memberOf(memberOf(body, 'data') ?? body, field);
}

function memberOf(object: Buffer, field: string): Buffer | undefined {
  const json = trimmed(object);
  const member = jsonMembers(json)?.members.findLast(({ name }) => name === field);
  return member && json.subarray(member.start, member.end);
}
