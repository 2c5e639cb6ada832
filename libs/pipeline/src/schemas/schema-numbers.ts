// Ajv compares doubles, in which 19.99 is no multiple of 0.01 and two neighbouring 64-bit ids are equal. These
// keywords take the place of its own, and compare numbers as they were written.
import type { AnySchemaObject, FuncKeywordDefinition } from 'ajv';
import { STRING_OR_NUMBER, spendOrStop } from '#core';

type Exact = number | bigint;

/** For each object or list, the members that a double has rounded. */
const roundedMembers = new WeakMap<object, Map<string, bigint>>();

export const LONG_NUMBER = /\d{16}/;

/** Gives what `JSON.parse` gives, and keeps the exact integers for the keywords below. */
export function parseExactly(json: string): unknown {
  const quoted = json.replace(STRING_OR_NUMBER, (token) =>
    /^-?\d{16,100}$/.test(token) ? `"${token}"` : token,
  );
  const parsed: unknown = JSON.parse(json);
  noteRounded(parsed, JSON.parse(quoted));
  return parsed;
}

/** `twin` is `parent` with its long integers as strings. */
function noteRounded(parent: unknown, twin: unknown): void {
  if (typeof parent !== 'object' || parent === null) return;
  const rounded = new Map<string, bigint>();
  for (const [key, value] of Object.entries(parent)) {
    const written = (twin as Record<string, unknown>)[key];
    if (typeof value === 'number' && typeof written === 'string') rounded.set(key, BigInt(written));
    else noteRounded(value, written);
  }
  if (rounded.size > 0) roundedMembers.set(parent, rounded);
}

function exactly<Value>(value: Value, parent: object, key: string | number): Value | bigint {
  if (typeof value !== 'number' || Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value;
  const noted = roundedMembers.get(parent)?.get(String(key));
  if (noted !== undefined || !Number.isFinite(value)) return noted ?? value;
  // It was written with an exponent or a fraction, as 1e30 is.
  const [digits, power] = decimalOf(value);
  return digits * 10n ** BigInt(power);
}

/** Text that is the same for two values only if JSON Schema holds them equal. */
function identityOf(value: unknown): string {
  const identity = textOf(value);
  spendOrStop(5 + (identity.length >> 4));
  return identity;
}

function textOf(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value);
  if (typeof value !== 'object' || value === null) return String(value);
  if (Array.isArray(value)) return `[${identitiesIn(value).join()}]`;
  const entries = Object.entries(value);
  spendOrStop(20 * entries.length);
  const members = entries.map(
    ([key, member]) => `${JSON.stringify(key)}:${identityOf(exactly(member, value, key))}`,
  );
  return `{${members.sort().join()}}`;
}

function identitiesIn(list: unknown[]): string[] {
  return list.map((item, index) => identityOf(exactly(item, list, index)));
}

function isMultiple(value: Exact, step: Exact): boolean {
  if (!Number.isFinite(Number(value)) || !Number.isFinite(Number(step))) return false;
  if (typeof value === 'number' && typeof step === 'number') {
    // A producer's own arithmetic can leave 0.30000000000000004.
    const error = Math.abs(value - Math.round(value / step) * step);
    if (error < Math.min(step, 1) * 1e-6 && Math.abs(value / step) < 1e9) return true;
  }
  const [valueDigits, valuePower] = decimalOf(value);
  const [stepDigits, stepPower] = decimalOf(step);
  const scale = 10n ** BigInt(Math.abs(valuePower - stepPower));
  const rest =
    valuePower > stepPower ? (valueDigits * scale) % stepDigits : valueDigits % (stepDigits * scale);
  return rest === 0n;
}

function decimalOf(value: Exact): [digits: bigint, powerOfTen: number] {
  spendOrStop(50);
  const [mantissa = '', exponent = 0] = String(value).split('e');
  const [whole = '', fraction = ''] = mantissa.split('.');
  return [BigInt(whole + fraction), Number(exponent) - fraction.length];
}

function keywordOf<Wanted>(
  keyword: string,
  type: 'number' | 'array' | undefined,
  messageOf: (wanted: Wanted) => string,
  testOf: (wanted: Wanted) => (value: unknown) => boolean,
): FuncKeywordDefinition & { keyword: string } {
  const wantedIn = (schema: AnySchemaObject = {}): Wanted =>
    exactly(schema[keyword], schema, keyword) as Wanted;
  return {
    keyword,
    type,
    errors: false,
    error: { message: ({ parentSchema }) => messageOf(wantedIn(parentSchema)) },
    compile: (_wanted, schema) => {
      const passes = testOf(wantedIn(schema));
      return (value: unknown, place) => {
        spendOrStop(2);
        return passes(place ? exactly(value, place.parentData, place.parentDataProperty) : value);
      };
    },
  };
}

function numberKeyword(
  keyword: string,
  words: string,
  holds: (value: Exact, wanted: Exact) => boolean,
): ReturnType<typeof keywordOf> {
  return keywordOf<Exact>(
    keyword,
    'number',
    (wanted) => `must be ${words} ${wanted}`,
    (wanted) => (value) => holds(value as Exact, wanted),
  );
}

function isAmong(identities: string[]): (value: unknown) => boolean {
  const allowed = new Set(identities);
  const hasContainers = identities.some((identity) => /^[[{]/.test(identity));
  return (value) =>
    (hasContainers || typeof value !== 'object' || value === null) && allowed.has(identityOf(value));
}

function areUnique(list: unknown[]): boolean {
  return new Set(identitiesIn(list)).size === list.length;
}

export const EXACT_KEYWORDS = [
  numberKeyword('minimum', '>=', (value, bound) => value >= bound),
  numberKeyword('maximum', '<=', (value, bound) => value <= bound),
  numberKeyword('exclusiveMinimum', '>', (value, bound) => value > bound),
  numberKeyword('exclusiveMaximum', '<', (value, bound) => value < bound),
  numberKeyword('multipleOf', 'a multiple of', isMultiple),
  keywordOf(
    'const',
    undefined,
    () => 'must be equal to constant',
    (wanted) => isAmong([identityOf(wanted)]),
  ),
  keywordOf(
    'enum',
    undefined,
    () => 'must be equal to one of the allowed values',
    (wanted: unknown[]) => isAmong(identitiesIn(wanted)),
  ),
  keywordOf(
    'uniqueItems',
    'array',
    () => 'must not have duplicate items',
    (isWanted: boolean) => (list) => !isWanted || areUnique(list as unknown[]),
  ),
];
