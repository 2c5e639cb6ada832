import sift from 'sift';
import { TimeOperand, isEqual, momentOf, operandOf, orderAgainst } from './filter-values.js';

/** Conditions on an event's body, in a subset of MongoDB's query language. */
export type Filter = Record<string, unknown>;

const BUILT_IN_NAMES = new Set([
  'toJSON',
  ...[Object, Array, String, Number].flatMap(({ prototype }) => Object.getOwnPropertyNames(prototype)),
]);

const { $all, $and, $elemMatch, $eq, $exists, $ne, $nor, $not, $or, $size } = sift;
type Options = Parameters<typeof $eq>[2];

const $startsWith = (prefix: string, owner: unknown, options: Options): unknown =>
  $eq((value: unknown) => typeof value === 'string' && value.startsWith(prefix), owner, options);
const ordering =
  (isWanted: (order: number) => boolean) =>
  (operand: unknown, owner: unknown, options: Options): unknown => {
    const orderOf = orderAgainst(operand);
    return $eq((value: unknown) => isWanted(orderOf(value)), owner, options);
  };
const $gt = ordering((order) => order > 0);
const $gte = ordering((order) => order >= 0);
const $lt = ordering((order) => order < 0);
const $lte = ordering((order) => order <= 0);
// sift's own $in and $nin scan the whole list for each item of an array, so these use a Set.
const $in = (list: unknown[], owner: unknown, options: Options): unknown =>
  $eq(isAmong(list), owner, options);
const $nin = (list: unknown[], owner: unknown, options: Options): unknown =>
  $ne(isAmong(list), owner, options, '$nin');

/** Neither `$where`, which runs code, nor `$regex`. */
const OPERATIONS = {
  ...{ $all, $and, $elemMatch, $eq, $exists, $gt, $gte, $in, $lt, $lte },
  ...{ $ne, $nin, $nor, $not, $or, $size, $startsWith },
};

export const OPERATORS = Object.keys(OPERATIONS);

type Test = (value: unknown) => boolean;
const testers = new WeakMap<Filter, Test>();

export function passesFilter(filter: Filter, body: unknown): boolean {
  let passes = testers.get(filter);
  if (!passes) testers.set(filter, (passes = testerOf(filter)));
  return passes(body);
}

/** Only a filter that names a field such as `length` pays for a copy of the body. */
function testerOf(filter: Filter): Test {
  const renamed = renameBuiltIns(filter) as Filter;
  const test: Test = sift.createQueryTester(withTimes(renamed), {
    operations: OPERATIONS as never,
    compare: (operand, value) => isEqual(value, operand),
  });
  return JSON.stringify(renamed) === JSON.stringify(filter) ? test : (body) => test(renameBuiltIns(body));
}

/** Marks the operands that are times. `field` is the outermost field that `json` is a condition on. */
function withTimes<Json>(json: Json, field?: string): Json {
  if (Array.isArray(json)) return json.map((item: unknown) => withTimes(item, field)) as Json;
  if (!isObject(json)) return operandOf(json, field === 'created_at') as Json;
  return Object.fromEntries(
    Object.entries(json).map(([key, value]) => [
      key,
      key === '$startsWith' || key === '$size'
        ? value
        : withTimes(value, field ?? (key.startsWith('$') ? undefined : key)),
    ]),
  ) as Json;
}

/** sift would find JavaScript's own `length`, `map` or `link` in place of the event's, and throw on some. */
function renameBuiltIns(json: unknown): unknown {
  if (Array.isArray(json)) return json.map(renameBuiltIns);
  if (!isObject(json)) return json;
  const rename = (name: string): string => (BUILT_IN_NAMES.has(name) ? `${name}\0` : name);
  return Object.fromEntries(
    Object.entries(json).map(([path, value]) => [
      path.split('.').map(rename).join('.'),
      renameBuiltIns(value),
    ]),
  );
}

function isAmong(list: unknown[]): Test {
  const values = new Set(list);
  const moments = new Set<unknown>(list.flatMap((item) => (item instanceof TimeOperand ? item.moment : [])));
  return (value) => values.has(value ?? null) || (moments.size > 0 && moments.has(momentOf(value)));
}

export function isObject(value: unknown): value is Filter {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
