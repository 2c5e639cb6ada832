import type { ArgumentMetadata, PipeTransform } from '@nestjs/common';
import type { z } from 'zod';
import { parseJson, plainMessage, plainProblems, type FieldProblem } from '#core';
import { Problem } from './problem.js';
import { unwrapped } from './round-trip.js';

const MAX_DEPTH = 64;
/** A larger input is refused before its schema is checked, since an error for each entry would take seconds. */
const MAX_ENTRIES = 10_000;
/** The same for its fields together, which is as deep as schemas look. */
const MAX_ENTRIES_OF_FIELDS = 12_000;
const MOST_PROBLEMS_NAMED = 20;
const LONGEST_FIELD_NAMED = 200;
/** A NUL, or half of a surrogate pair. Postgres stores neither as text. */
const UNSTORABLE = /[\0\p{Cs}]/u;

/** Checks a body, a query or path parameters against the schema that the route declares for them. */
export class InputPipe implements PipeTransform {
  transform(value: unknown, { type, schema }: ArgumentMetadata): unknown {
    if (!schema) return value;
    const input = type === 'body' ? unwrapped(schema, parseBody(value)) : value;
    checkStorable(input, [], type);
    return parseInput(schema as z.ZodType, input, type);
  }
}

/** A field that is null counts as left out, unless the schema gives null a meaning of its own. */
export function parseInput<Parsed>(schema: z.ZodType<Parsed>, input: unknown, place: string): Parsed {
  const entries = Object.values(typeof input === 'object' ? (input ?? {}) : {}).reduce(
    (sum: number, field) => sum + 1 + entryCountOf(field),
    0,
  );
  if (entries > MAX_ENTRIES_OF_FIELDS) {
    throw refusalOf([{ field: place, message: `has over ${MAX_ENTRIES_OF_FIELDS} entries in its fields` }]);
  }
  const { data, error } = schema.safeParse(input, { error: plainMessage });
  if (!error) return data;
  const problems = plainProblems(error);
  const nulls = problems.filter(({ path }) => removeIfNull(input, path));
  if (nulls.length > 0) return parseInput(schema, input, place);
  throw refusalOf(problems.map(({ path, message }) => ({ field: path.join('.') || place, message })));
}

function removeIfNull(value: unknown, [step, ...rest]: PropertyKey[]): boolean {
  if (typeof value !== 'object' || value === null || step === undefined || !Object.hasOwn(value, step)) {
    return false;
  }
  const member: unknown = Reflect.get(value, step);
  if (rest.length > 0) return removeIfNull(member, rest);
  return member === null && !Array.isArray(value) && Reflect.deleteProperty(value, step);
}

/** Limits the number and length of the field names in the error, since the caller chose them. */
function refusalOf(problems: FieldProblem[]): Problem {
  return Problem.inFields(
    problems
      .slice(0, MOST_PROBLEMS_NAMED)
      .map(({ field, message }) => ({ field: field.slice(0, LONGEST_FIELD_NAMED), message })),
  );
}

/** No body at all counts as an empty object. */
function parseBody(bytes: unknown): unknown {
  const body = Buffer.isBuffer(bytes) && bytes.length > 0 ? parseJson(bytes) : {};
  if (body === undefined) throw new Problem(400, 'the body is not valid JSON');
  return body;
}

function entryCountOf(value: unknown): number {
  if (typeof value !== 'object' || value === null) return 0;
  return (Array.isArray(value) ? value : Object.keys(value)).length;
}

export function checkStorable(value: unknown, path: (string | number)[], place: string): void {
  const message = faultOf(value, path.length);
  if (message) throw refusalOf([{ field: path.slice(0, 3).join('.') || place, message }]);
  if (typeof value !== 'object' || value === null) return;
  for (const name of Array.isArray(value) ? value.keys() : Object.keys(value)) {
    checkStorable(name, path, place);
    path.push(name);
    checkStorable((value as Record<string | number, unknown>)[name], path, place);
    path.pop();
  }
}

function faultOf(value: unknown, depth: number): string | undefined {
  if (typeof value === 'string' && UNSTORABLE.test(value)) return 'holds a NUL or a broken Unicode character';
  if (typeof value !== 'object' || value === null) return undefined;
  if (depth >= MAX_DEPTH) return `nests over ${MAX_DEPTH} deep`;
  return entryCountOf(value) > MAX_ENTRIES ? `has over ${MAX_ENTRIES} entries` : undefined;
}
