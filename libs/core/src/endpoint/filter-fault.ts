import { readTime } from '../time.js';
import { OPERATORS, isObject, isOnValues, type Filter } from './filter.js';

const MAX_CONDITIONS = 100;
const MAX_LIST_LENGTH = 1000;
const MAX_PATH_PARTS = 32;
const BODY_PATH = /^(id|type|api_version|created_at|data(\..+)?)$/;
/** As in JSONPath or jq: `lines[0]`, `lines[]` or `lines.*`. */
const LIST_STEP = /\[(\d*|\*)\]|(^|\.)\*(\.|$)/;
const YEAR_LAST = /^\d\d?[/.-]\d\d?[/.-]\d{4}\b/;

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
    if (LIST_STEP.test(path)) {
      throw new FilterFault(
        `names ${path}; write data.lines.sku for any item of a list, or data.lines.0.sku for one`,
      );
    }
    if (path.split('.').length > MAX_PATH_PARTS) {
      throw new FilterFault(`has a path of over ${MAX_PATH_PARTS} parts`);
    }
    const conditions = isObject(wanted) ? countOperators(path, wanted) : checkValue(path, wanted);
    if (allowedPaths === BODY_PATH) checkEnvelopeField(path, wanted);
    return conditions;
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
        expect(!YEAR_LAST.test(String(operand)), 'a date with its year first, such as 2026-07-01,');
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
        const conditions = operand as Filter;
        return isOnValues(conditions) ? countOperators(path, conditions) : countQuery(conditions, /./);
      }
      default:
        throw new FilterFault(
          operator.startsWith('$')
            ? `uses ${operator}, which is not one of ${OPERATORS.join(', ')}`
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

/** Unlike the fields of `data`, these two are known to hold a time and a type. */
function checkEnvelopeField(path: string, wanted: unknown, operator = '$eq'): void {
  if (Array.isArray(wanted)) {
    for (const item of wanted) checkEnvelopeField(path, item, operator);
  } else if (isObject(wanted)) {
    for (const [inner, operand] of Object.entries(wanted)) checkEnvelopeField(path, operand, inner);
  } else if (path === 'type' && typeof wanted === 'string' && wanted.includes('*')) {
    throw new FilterFault(
      'compares type with a pattern; subscribe to that pattern instead, or use $startsWith with no *',
    );
  } else if (
    path === 'created_at' &&
    operator !== '$startsWith' &&
    ['string', 'number'].includes(typeof wanted)
  ) {
    const { fault } = readTime(String(wanted), 'dates');
    if (fault) throw new FilterFault(`compares created_at with a value that ${fault}`);
  }
}

function listOf(operator: string, operand: unknown): unknown[] {
  if (Array.isArray(operand) && operand.length > 0 && operand.length <= MAX_LIST_LENGTH) return operand;
  throw new FilterFault(`needs a list of 1 to ${MAX_LIST_LENGTH} items for ${operator}`);
}

function sumOf<Item>(items: Item[], count: (item: Item) => number): number {
  return items.reduce((sum, item) => sum + count(item), 0);
}
