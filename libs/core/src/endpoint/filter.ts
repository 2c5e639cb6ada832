import sift from 'sift';

/** Conditions on an event's body, in a subset of MongoDB's query language. */
export type Filter = Record<string, unknown>;

const MAX_CONDITIONS = 100;
const MAX_LIST_LENGTH = 1000;
const MAX_PATH_PARTS = 32;
const BODY_PATH = /^(id|type|api_version|created_at|data(\..+)?)$/;
const BUILT_IN_NAMES = new Set([
  'toJSON',
  ...[Object, Array, String, Number].flatMap(({ prototype }) => Object.getOwnPropertyNames(prototype)),
]);

const { $all, $and, $elemMatch, $eq, $exists, $gt, $gte, $lt, $lte, $ne, $nor, $not, $or, $size } = sift;
type Options = Parameters<typeof $eq>[2];

const $startsWith = (prefix: string, owner: unknown, options: Options): unknown =>
  $eq((value: unknown) => typeof value === 'string' && value.startsWith(prefix), owner, options);
// sift's own two go through the whole list for each item of an array.
const $in = (list: unknown[], owner: unknown, options: Options): unknown =>
  $eq(isAmong(list), owner, options);
const $nin = (list: unknown[], owner: unknown, options: Options): unknown =>
  $ne(isAmong(list), owner, options, '$nin');

/** Neither `$where`, which runs code, nor `$regex`. */
const OPERATIONS = {
  ...{ $all, $and, $elemMatch, $eq, $exists, $gt, $gte, $in, $lt, $lte },
  ...{ $ne, $nin, $nor, $not, $or, $size, $startsWith },
};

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
  const test: Test = sift.createQueryTester(renamed, { operations: OPERATIONS as never });
  return JSON.stringify(renamed) === JSON.stringify(filter) ? test : (body) => test(renameBuiltIns(body));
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
  return (value) => values.has(value ?? null);
}

class FilterFault extends Error {}

/** What is wrong with a filter, if anything. It refuses whatever would run, but not do what its writer meant. */
export function faultOfFilter(filter: Filter): string | undefined {
  try {
    const conditions = countQuery(filter, BODY_PATH);
    return conditions > MAX_CONDITIONS
      ? `has ${conditions} conditions, over the limit of ${MAX_CONDITIONS}`
      : undefined;
  } catch (error) {
    if (error instanceof FilterFault) return error.message;
    throw error;
  }
}

function countQuery(query: unknown, allowedPaths: RegExp): number {
  if (!isObject(query)) throw new FilterFault('has a condition that is not an object');
  return sumOf(Object.entries(query), ([path, wanted]) => {
    if (['$and', '$or', '$nor'].includes(path)) {
      return sumOf(listOf(path, wanted), (part) => Math.max(countQuery(part, allowedPaths), 1));
    }
    if (path.startsWith('$')) throw new FilterFault(`has ${path} where a field, $and, $or or $nor belongs`);
    if (!allowedPaths.test(path)) {
      throw new FilterFault(`names ${path}, which no event has; try data.${path}`);
    }
    if (path.split('.').length > MAX_PATH_PARTS) {
      throw new FilterFault(`has a path of over ${MAX_PATH_PARTS} parts`);
    }
    return isObject(wanted) ? countOperators(path, wanted) : checkValue(path, wanted);
  });
}

function countOperators(path: string, operators: Filter): number {
  if (Object.keys(operators).length === 0) throw new FilterFault(`has no condition for ${path}`);
  return sumOf(Object.entries(operators), ([operator, operand]) => {
    const expect = (isRight: boolean, kind: string): number => {
      if (!isRight) throw new FilterFault(`needs ${kind} for ${operator}`);
      return 1;
    };
    switch (operator) {
      case '$eq':
      case '$ne':
        return checkValue(path, operand);
      case '$gt':
      case '$gte':
      case '$lt':
      case '$lte':
        expect(typeof operand === 'number' || typeof operand === 'string', 'a number or a string');
        return checkValue(path, operand);
      case '$in':
      case '$nin':
        for (const value of listOf(operator, operand)) checkValue(path, value);
        return 1;
      case '$all':
        return sumOf(listOf(operator, operand), (value) => checkValue(path, value));
      case '$exists':
        return expect(typeof operand === 'boolean', 'true or false');
      case '$size':
        return expect(Number.isSafeInteger(operand) && Number(operand) >= 0, 'a whole number');
      case '$startsWith':
        return expect(typeof operand === 'string', 'a string');
      case '$not':
        return expect(isObject(operand), 'an object') && countOperators(path, operand as Filter);
      case '$elemMatch': {
        expect(isObject(operand), 'an object');
        const isOnValues = Object.keys(operand as Filter).every((key) => /^\$(?!and$|n?or$)/.test(key));
        return isOnValues ? countOperators(path, operand as Filter) : countQuery(operand, /./);
      }
      default:
        throw new FilterFault(
          operator.startsWith('$')
            ? `uses ${operator}, which is not one of ${Object.keys(OPERATIONS).join(', ')}`
            : `nests ${operator} within ${path}; write "${path}.${operator}"`,
        );
    }
  });
}

function checkValue(path: string, value: unknown): number {
  if (typeof value === 'object' && value !== null) {
    throw new FilterFault(`compares ${path} with a list or an object; use $in, $all or a dotted path`);
  }
  if (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER) {
    throw new FilterFault(`compares ${path} with a number too large to compare exactly`);
  }
  return 1;
}

function listOf(operator: string, operand: unknown): unknown[] {
  if (Array.isArray(operand) && operand.length > 0 && operand.length <= MAX_LIST_LENGTH) return operand;
  throw new FilterFault(`needs a list of 1 to ${MAX_LIST_LENGTH} items for ${operator}`);
}

function isObject(value: unknown): value is Filter {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function sumOf<Item>(items: Item[], count: (item: Item) => number): number {
  return items.reduce((sum, item) => sum + count(item), 0);
}
