// Each condition reads a part of the body at most once, so a filter costs at most its conditions times the body's size.
import { createHash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { spend, type Steps } from '../work/steps.js';
import { Found, pathOf, type Path } from './filter-paths.js';
import { TimeOperand, isEqual, momentOf, operandOf, orderAgainst } from './filter-values.js';

/** Conditions on an event's body, in a subset of MongoDB's query language. */
export type Filter = Record<string, unknown>;

/** Neither `$where`, which runs code, nor `$regex`. */
export const OPERATORS = [
  ...['$all', '$and', '$elemMatch', '$eq', '$exists', '$gt', '$gte', '$in', '$lt', '$lte'],
  ...['$ne', '$nin', '$nor', '$not', '$or', '$size', '$startsWith'],
];

type Test = (value: unknown) => boolean;

/** A compiled condition: on a JSON value, or on what a path found. */
type Check<Input> = (input: Input) => Steps<boolean>;

const ORDERS: Record<string, (order: number) => boolean> = {
  $gt: (order) => order > 0,
  $gte: (order) => order >= 0,
  $lt: (order) => order < 0,
  $lte: (order) => order <= 0,
};

/** Sizes are in characters of JSON, which makes 50 MB at worst. One that is pushed out is compiled again. */
const compiled = new LRUCache<string, Check<unknown>>({ maxSize: 1_000_000 });
/** Filters are known by a hash, so that copies share what was compiled, and none is kept alive by it. */
const hashes = new WeakMap<Filter, string>();
/** These take no room once they are compiled. */
const NEGATIONS = /\{"\$not":|\}/g;

export function passesFilter(filter: Filter, body: unknown): Steps<boolean> {
  return compiled.get(hashes.get(filter) ?? '')?.(body) ?? compileAndCheck(filter, body);
}

function* compileAndCheck(filter: Filter, body: unknown): Steps<boolean> {
  const json = JSON.stringify(filter);
  const hash = createHash('sha256').update(json).digest('base64');
  hashes.set(filter, hash);
  if (spend(100 + json.length)) yield;
  let check = compiled.get(hash);
  if (!check) {
    check = yield* compileQuery(filter);
    compiled.set(hash, check, { size: 10 + json.replace(NEGATIONS, '').length });
  }
  return yield* check(body);
}

/** `field` is the outermost field that the query is a condition on. */
function* compileQuery(query: Filter, field?: string): Steps<Check<unknown>> {
  const checks: Check<unknown>[] = [];
  for (const [key, wanted] of Object.entries(query)) {
    if (key.startsWith('$')) {
      const parts: Check<unknown>[] = [];
      for (const part of wanted as Filter[]) parts.push(yield* compileQuery(part, field));
      checks.push(key === '$and' ? allOf(parts) : key === '$or' ? anyOf(parts) : not(anyOf(parts)));
    } else {
      const check = yield* compileOperators(isObject(wanted) ? wanted : { $eq: wanted }, field ?? key);
      checks.push(at(pathOf(key), check));
    }
  }
  return allOf(checks);
}

function* compileOperators(operators: Filter, field: string): Steps<Check<Found>> {
  const checks: Check<Found>[] = [];
  for (const [operator, operand] of Object.entries(operators)) {
    if (spend(20)) yield;
    checks.push(yield* compileOperator(operator, operand, field));
  }
  return allOf(checks);
}

function* compileOperator(operator: string, operand: unknown, field: string): Steps<Check<Found>> {
  switch (operator) {
    case '$not':
      return not(yield* compileOperators(operand as Filter, field));
    case '$elemMatch': {
      const conditions = operand as Filter;
      const check = isOnValues(conditions)
        ? at([], yield* compileOperators(conditions, field))
        : yield* compileQuery(conditions, field);
      return someItem(check);
    }
    case '$exists': {
      const exists: Check<Found> = ({ values }) => someValuePasses(values, () => true);
      return operand ? exists : not(exists);
    }
    case '$size':
      return some((value) => Array.isArray(value) && value.length === operand);
    case '$startsWith':
      return some((value) => typeof value === 'string' && value.startsWith(operand as string));
  }

  const operands: unknown[] = [];
  for (const value of [operand].flat()) {
    if (spend(5)) yield;
    operands.push(operandOf(value, field === 'created_at'));
  }
  const isInOrder = ORDERS[operator];
  if (isInOrder) {
    const orderOf = orderAgainst(operands[0]);
    return some((value) => isInOrder(orderOf(value)));
  }
  if (operator === '$all') return allOf(operands.map((each) => some(isAmong([each]))));
  return operator === '$ne' || operator === '$nin' ? none(isAmong(operands)) : some(isAmong(operands));
}

function isAmong(list: unknown[]): Test {
  if (list.length === 1) return (value) => isEqual(value, list[0]);
  const values = new Set(list);
  const moments = new Set<unknown>(list.flatMap((item) => (item instanceof TimeOperand ? item.moment : [])));
  return (value) => values.has(value) || (moments.size > 0 && moments.has(momentOf(value)));
}

function some(test: Test): Check<Found> {
  return ({ values, lacksField }) => someValuePasses(values, test, lacksField);
}

function none(test: Test): Check<Found> {
  return not(({ values, lacksField, lacksItem }) => someValuePasses(values, test, lacksField || lacksItem));
}

function someItem(check: Check<unknown>): Check<Found> {
  return ({ lists }) => someItemPasses(lists, check);
}

function at(path: Path, check: Check<Found>): Check<unknown> {
  return (value) => passesAt(path, check, value);
}

function allOf<Input>(checks: Check<Input>[]): Check<Input> {
  const [first, second] = checks;
  return first && !second ? first : (input) => firstToGive(false, checks, input);
}

function anyOf<Input>(checks: Check<Input>[]): Check<Input> {
  return (input) => firstToGive(true, checks, input);
}

/** Two negations cancel out, so a long chain of `$not` costs no more than one. */
function not<Input>(check: Check<Input> & { opposite?: Check<Input> }): Check<Input> {
  return check.opposite ?? Object.assign((input: Input) => fails(check, input), { opposite: check });
}

function* fails<Input>(check: Check<Input>, input: Input): Steps<boolean> {
  return !(yield* check(input));
}

/** Gives `verdict` if any check does, and otherwise its opposite. */
function* firstToGive<Input>(verdict: boolean, checks: Check<Input>[], input: Input): Steps<boolean> {
  for (const check of checks) {
    if (spend(4)) yield;
    if ((yield* check(input)) === verdict) return verdict;
  }
  return !verdict;
}

function* passesAt(path: Path, check: Check<Found>, value: unknown): Steps<boolean> {
  spend(8);
  const found = new Found(path);
  const branching = found.follow(value);
  if (branching) yield* found.followItems(branching);
  return yield* check(found);
}

function* someValuePasses(values: unknown[], test: Test, withNull = false): Steps<boolean> {
  for (const value of values) {
    if (spend(typeof value === 'string' ? 2 + (value.length >> 4) : 1)) yield;
    if (test(value)) return true;
  }
  return withNull && test(null);
}

function* someItemPasses(lists: unknown[][], check: Check<unknown>): Steps<boolean> {
  for (const list of lists) {
    if (spend(1)) yield;
    for (const item of list) {
      if (spend(2)) yield;
      if (yield* check(item)) return true;
    }
  }
  return false;
}

/** Whether the conditions of an `$elemMatch` are on each item itself, and not on its fields. */
export function isOnValues(conditions: Filter): boolean {
  return Object.keys(conditions).every((key) => /^\$(?!and$|n?or$)/.test(key));
}

export function isObject(value: unknown): value is Filter {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
