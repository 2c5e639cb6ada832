import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import sift from 'sift';
import { faultOfFilter } from './filter-fault.js';
import { Budget, TOO_COSTLY } from '../work/steps.js';
import { passesFilter as filtering, type Filter } from './filter.js';

const passesFilter = (filter: Filter, body: unknown) =>
  new Budget(Infinity).attempt(filtering(filter, body)) as boolean;

const body = {
  id: 'evt_1',
  type: 'order.completed',
  created_at: '2026-07-01T12:00:00Z',
  data: {
    total: 1200,
    country: 'NZ',
    gift: false,
    coupon: null,
    paid_at: '2026-07-01T14:00:00.123456+02:00',
    shipped: 1782907200,
    due: '2026-07-01',
    local: '2026-07-01T12:00:00',
    visits: [{ created_at: 5, at: 'Wed, 01 Jul 2026 12:00:00 GMT' }],
    account: '1782907200',
    price: '99.50',
    refund: '-0.5',
    serial: '9007199254740993',
    huge: JSON.parse('9007199254740993') as number,
    tags: ['new', 'bulk'],
    constructor: 'Acme',
    items: [
      { sku: 'a-1', count: 1, length: 30 },
      { sku: 'b-2', count: 5, length: 120 },
    ],
  },
};

test.each<[path: string, passes: unknown, fails: unknown]>([
  ['type', 'order.completed', 'order'],
  ['data.total', 1200, '1200'],
  ['data.gift', { $eq: false }, { $eq: 0 }],
  ['data.missing', null, false],
  ['data.tags', 'bulk', 'old'],
  ['data.tags.0', 'new', 'bulk'],
  ['data.items.sku', 'b-2', 'c-3'],
  ['data.country', { $ne: 'AU' }, { $ne: 'NZ' }],
  ['data.total', { $gt: 1199 }, { $gt: 1200 }],
  ['data.total', { $gte: 1200 }, { $gte: '1' }],
  ['data.total', { $lt: 1201 }, { $lt: 1200 }],
  ['data.total', { $gt: 0, $lte: 1200 }, { $gt: 0, $lte: 1199 }],
  ['created_at', { $gte: '2026-07-01' }, { $gte: '2026-07-02' }],
  ['data.country', { $in: ['AU', 'NZ'] }, { $in: ['AU'] }],
  ['data.tags', { $in: ['new', 'old'] }, { $in: ['old', null] }],
  ['data.missing', { $in: [null] }, { $in: [0, '', false] }],
  ['data.items.sku', { $nin: ['c-3', null] }, { $nin: ['a-1'] }],
  ['data.tags', { $all: ['bulk', 'new'] }, { $all: ['bulk', 'old'] }],
  ['data.coupon', { $exists: true }, { $exists: false }],
  ['data.missing', { $exists: false }, { $exists: true }],
  ['data.tags', { $size: 2 }, { $size: 1 }],
  ['data.items.sku', { $startsWith: 'b-' }, { $startsWith: '.' }],
  ['data.total', { $not: { $lt: 1000 } }, { $not: { $gt: 1000 } }],
  ['data.items', { $elemMatch: { sku: 'b-2', count: 5 } }, { $elemMatch: { sku: 'a-1', count: 5 } }],
  ['data.tags', { $elemMatch: { $gt: 'm', $lt: 'o' } }, { $elemMatch: { $gt: 'c', $lt: 'm' } }],
  ['$and', [{ 'data.gift': false }, { id: 'evt_1' }], [{ 'data.gift': false }, { id: 'evt_2' }]],
  ['$or', [{ 'data.gift': true }, { id: 'evt_1' }], [{ 'data.gift': true }, { id: 'evt_2' }]],
  ['$nor', [{ 'data.gift': true }, { id: 'evt_2' }], [{ 'data.gift': true }, { id: 'evt_1' }]],
  // Times are compared as times.
  ['created_at', { $gte: '2026-07-01T13:00:00+02:00' }, { $gte: '2026-07-01T11:00:00-02:00' }],
  ['created_at', { $lt: '2026-07-01T12:00:00.000001Z' }, { $lt: '2026-07-01T12:00:00.000Z' }],
  ['created_at', { $lte: 1782907200 }, { $gt: 1782907200000 }],
  ['created_at', '2026-07-01T14:00:00.000+02:00', '2026-07-01T12:00:00+02:00'],
  ['created_at', { $ne: '2026-07-01T12:00:00+02:00' }, { $ne: '2026-07-01 12:00 UTC' }],
  ['created_at', { $in: ['2026-07-01T14:00:00+02:00'] }, { $nin: ['2026-07-01T14:00:00+02:00'] }],
  ['created_at', { $startsWith: '2026-07-01' }, { $startsWith: '2026-07-02' }],
  ['$or', [{ created_at: { $not: { $gt: 1782907200 } } }], [{ created_at: { $not: { $gt: 1782907199 } } }]],
  ['data.paid_at', { $gt: '2026-07-01T12:00:00.123455999Z' }, { $gt: '2026-07-01T12:00:00.123456Z' }],
  ['data.paid_at', { $all: ['2026-07-01T12:00:00.1234560Z'] }, { $all: ['2026-07-01T12:00:00.123Z'] }],
  ['data.shipped', { $gt: '2026-07-01' }, { $gt: '2026-07-02' }],
  ['data.due', { $lte: '2026-07-01' }, { $gt: '2026-07-01T00:00:00Z' }],
  ['data.local', { $gte: '2026-07-01' }, '2026-07-01T12:00:00Z'],
  ['data.visits.at', '2026-07-01T12:00:00Z', '2026-07-01T12:00:01Z'],
  ['data.visits', { $elemMatch: { created_at: 5 } }, { $elemMatch: { created_at: '5' } }],
  ['data.account', '1782907200', '1782907200000'],
  ['data.huge', { $gt: Number.MAX_SAFE_INTEGER }, Number.MAX_SAFE_INTEGER],
  ['data.paid_at', { $gt: 1782907200 }, { $gt: 1782907201000 }],
  ['data.paid_at', { $not: { $gt: 100 } }, { $gt: 100 }],
  // Numbers that both sides write as text are ordered as numbers, and are equal only as text.
  ['data.price', { $lt: '100.00' }, { $gte: '100' }],
  ['data.price', { $lte: '99.5' }, '99.5'],
  ['data.price', { $lt: 'a' }, { $lt: 100 }],
  ['data.refund', { $gt: '-1' }, { $gt: '-0.25' }],
  ['data.serial', { $gt: '9007199254740992' }, { $gt: '10000000000000000' }],
  ['data.items.0.length', { $exists: true }, { $exists: false }],
  // JavaScript has these names too.
  ['data.items.length', 120, 2],
  ['data.country.length', { $exists: false }, 2],
  ['data.constructor', 'Acme', null],
  ['data.tags.map.arguments', null, { $exists: true }],
])('%s passes %j and not %j', (path, passes, fails) => {
  const filters = [{ [path]: passes }, { [path]: fails }];

  expect(filters.map(faultOfFilter)).toEqual([undefined, undefined]);
  expect(filters.map((filter) => passesFilter(filter, body))).toEqual([true, false]);
});

const numbers = (count: number) => Array.from({ length: count }, (_, n) => n);

test.each<[why: string, filter: Filter]>([
  ['has $where where a field', { $where: 'true' }],
  ['uses $where, which is not one of', { 'data.a': { $where: 'true' } }],
  ['uses $regex, which is not one of', { 'data.a': { $regex: '^a' } }],
  ['uses $regex, which is not one of', { $or: [{ 'data.a': { $not: { $elemMatch: { $regex: '^a' } } } }] }],
  ['has $where where a field', { 'data.a': { $elemMatch: { b: 1, $where: 'true' } } }],
  ['try data.total', { total: 1 }],
  ['write "data.total"', { data: { total: 1 } }],
  ['has no condition for data.a', { 'data.a': {} }],
  ['has a condition that is not an object', { $and: [1] }],
  ['with a list or an object', { 'data.a': ['x'] }],
  ['with a list or an object', { 'data.a': { $in: [{ $gt: 1 }] } }],
  ['too large to compare exactly', { 'data.a': 2 ** 53 }],
  ['"2026-07-01T12:00:00" has no zone', { created_at: { $gte: '2026-07-01T12:00:00' } }],
  ['its day or its month first', { $or: [{ created_at: { $in: ['07/01/2026'] } }] }],
  ['"2026" cannot be read', { created_at: { $gte: 2026 } }],
  ['a date with its year first', { 'data.due': { $gte: '07/01/2026' } }],
  ['for any item of a list', { 'data.lines.*.sku': 'a' }],
  ['for any item of a list', { 'data.lines[0].sku': 'a' }],
  ['for any item of a list', { 'data.lines[].sku': 'a' }],
  ['compares type with a pattern', { type: 'order.*' }],
  ['compares type with a pattern', { type: { $nin: ['*.internal'] } }],
  ['needs a number or a string for $gt', { 'data.a': { $gt: true } }],
  ['needs true or false for $exists', { 'data.a': { $exists: 1 } }],
  ['needs a whole number for $size', { 'data.a': { $size: -1 } }],
  ['needs a string for $startsWith', { 'data.a': { $startsWith: 1 } }],
  ['needs an object for $not', { 'data.a': { $not: 1 } }],
  ['needs a list of 1 to 1000 items for $or', { $or: [] }],
  ['needs a list of 1 to 1000 items for $in', { 'data.a': { $in: numbers(1001) } }],
  ['has 101 conditions', { $or: numbers(101).map((n) => ({ 'data.a': n })) }],
  ['has 101 conditions', { 'data.a': { $all: numbers(101) } }],
  ['has a path of over 32 parts', { [`data${'.0'.repeat(32)}`]: 1 }],
])('a filter is refused since it %s', (why, filter) => {
  expect(faultOfFilter(filter)).toContain(why);
});

test('no accepted filter throws on any JSON body', () => {
  const name = fc.constantFrom(
    ...['a', 'b', '0', '', 'length', 'map', 'link', 'caller', 'arguments'],
    ...['toJSON', 'constructor', 'hasOwnProperty', '__proto__'],
  );
  const scalar = fc.constantFrom(null, true, false, 0, 1, -1.5, '', 'a');
  const path = fc.array(name, { minLength: 1, maxLength: 3 }).map((parts) => parts.join('.'));
  const few = { minLength: 1, maxLength: 3 };
  const { json, wanted } = fc.letrec((tie) => ({
    json: fc.oneof(
      { maxDepth: 3 },
      scalar,
      fc.array(tie('json'), few),
      fc.dictionary(name, tie('json'), { maxKeys: 4 }),
    ),
    wanted: fc.oneof(scalar, tie('operator')),
    query: fc.dictionary(path, tie('wanted'), { minKeys: 1, maxKeys: 2 }),
    operator: fc.oneof(
      { maxDepth: 3 },
      ...['$eq', '$ne', '$gt', '$lte', '$exists', '$size', '$startsWith'].map((op) =>
        fc.record({ [op]: scalar }),
      ),
      ...['$in', '$nin', '$all'].map((op) => fc.record({ [op]: fc.array(scalar, few) })),
      ...['$not', '$elemMatch'].map((op) => fc.record({ [op]: tie('operator') })),
      fc.record({ $elemMatch: tie('query') }),
      ...['$and', '$or', '$nor'].map((op) =>
        fc.record({ $elemMatch: fc.record({ [op]: fc.array(tie('query'), few) }) }),
      ),
    ),
  }));
  const parsed = (value: unknown) => JSON.parse(JSON.stringify(value)) as Filter;
  const results = new Set<boolean>();

  fc.assert(
    fc.property(path, wanted, fc.array(json, { minLength: 5, maxLength: 5 }), (path, wanted, datas) => {
      const filter = parsed({ [`data.${path}`]: wanted });
      fc.pre(faultOfFilter(filter) === undefined);
      for (const data of datas) results.add(passesFilter(filter, parsed({ data })));
    }),
    { seed: 1, numRuns: 3000 },
  );

  expect(results).toEqual(new Set([true, false]));
});

test('a filter reaches into the deepest event there can be', () => {
  const deepest: unknown = JSON.parse(`{"data":${'['.repeat(998)}{"length":1}${']'.repeat(998)}}`);

  expect(passesFilter({ 'data.length': 1 }, deepest)).toBe(true);
});

test('a filter gives the answers of sift, another implementation of the language', () => {
  const name = fc.constantFrom('a', 'b', '0');
  const scalar = fc.constantFrom(null, 0, 1, 'a');
  const few = { minLength: 1, maxLength: 2 };
  const one = (key: string, value: fc.Arbitrary<unknown>) => value.map((each) => ({ [key]: each }));
  const { json, operators } = fc.letrec((tie) => ({
    json: fc.oneof(
      { maxDepth: 4 },
      scalar,
      fc.array(tie('json'), few),
      fc.dictionary(name, tie('json'), { maxKeys: 3 }),
    ),
    query: fc.dictionary(name, tie('operators'), { minKeys: 1, maxKeys: 2 }),
    operators: fc.array(tie('operator'), few).map((each) => Object.assign({}, ...each) as Filter),
    operator: fc.oneof(
      { maxDepth: 3 },
      ...['$eq', '$ne'].map((op) => one(op, scalar)),
      one('$all', fc.array(scalar, few)),
      one('$exists', fc.boolean()),
      one('$size', fc.nat(2)),
      ...['$not', '$elemMatch'].map((op) => one(op, tie('operators'))),
      one('$elemMatch', tie('query')),
      ...['$and', '$or', '$nor'].map((op) => one('$elemMatch', one(op, fc.array(tie('query'), few)))),
    ),
  }));
  const answers = new Set<boolean>();

  fc.assert(
    fc.property(fc.array(name, { maxLength: 2 }), operators, json, (path, wanted, data) => {
      const text = JSON.stringify([{ [['data', ...path].join('.')]: wanted }, { data }]);
      const [filter, body] = JSON.parse(text) as [Filter, unknown];
      answers.add(passesFilter(filter, body));
      expect(passesFilter(filter, body)).toBe(sift.default(filter)(body));
    }),
    { seed: 1, numRuns: 3000 },
  );

  expect(answers.size).toBe(2);
});

test('nested $not on nested lists costs steps in proportion to the body, and pauses', () => {
  const negated = numbers(56).reduce<Filter>((inner) => ({ $not: inner, $ne: 2 }), { $eq: 1 });
  const filter = { data: negated };
  const deep: unknown = JSON.parse(`{"data":${'['.repeat(500)}${'0,'.repeat(5000)}0${']'.repeat(500)}}`);
  const work = filtering(filter, deep);

  expect(new Budget(1000).attempt(work)).toBe(TOO_COSTLY);
  expect(new Budget(100 * 5500).attempt(work)).toBe(false);
});
