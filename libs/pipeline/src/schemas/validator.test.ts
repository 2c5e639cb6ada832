import { expect, test } from '@jest/globals';
import { Budget, EventContent, TOO_COSTLY } from '#core';
import { Validator, faultOfSchema } from './validator.js';

const textOf = (value: unknown) => JSON.stringify(value);
const violationIn = (schema: string, json: string, steps = 100_000) =>
  new Validator(schema).violationIn(
    new EventContent('a', Buffer.from(`{"data":${json}}`)),
    new Budget(steps),
  );
const draft = (name: string) => ({ $schema: `http://json-schema.org/${name}/schema#` });
const money = { $id: 'https://example.com/money', type: 'number' };

test.each<[schema: object, fits: unknown, breaks: unknown]>([
  [{ multipleOf: 0.01 }, 138448154.7, 138448154.705],
  [{ multipleOf: 0.01 }, -1234567890123.45, 1234567890123.456],
  [{ multipleOf: 0.1 }, 0.1 + 0.2, 0.300001],
  [{ multipleOf: 1e-8 }, 20999999.9769, 1.5e-8],
  [{ multipleOf: 1e10 }, 1e30, 1],
  [{ multipleOf: 2 }, 2 ** 53 - 2, 2 ** 53 - 1],
  [{ type: 'integer', format: 'int64', maximum: 2 ** 63 }, 2 ** 62, 2 ** 64],
  [{ pattern: '^\\d{3}\\-\\d{4}$' }, '555-0100', '555 0100'],
  [{ pattern: '^\\p{L}+\\-\\p{L}+$' }, 'Zoë-Åsa', 'p{L}-p{L}'],
  [{ pattern: '^[\\w-.]+\\@[a-z\\_]+$' }, 'a-b.c@d_e', 'a,b@c'],
  [{ pattern: '^{[a-z]+}$' }, '{id}', 'id'],
  [{ pattern: '(?i)\\A(?P<code>[a-z]{2})\\z' }, 'NZ', 'Anzz'],
  [{ pattern: '^a\\\\A$' }, 'a\\A', 'a'],
  [{ patternProperties: { '^x\\-': { type: 'string' } } }, { 'x-a': '' }, { 'x-a': 1 }],
  [{ ...draft('draft-04'), id: 'https://example.com/a', minimum: 0, exclusiveMinimum: true }, 1, 0],
  [
    { ...draft('draft-04'), definitions: { a: { id: '#a', type: 'null' } }, items: { $ref: '#a' } },
    [null],
    [1],
  ],
  [{ ...draft('draft-06'), const: { id: 'a', nullable: true } }, { id: 'a', nullable: true }, {}],
  [{ $schema: 'https://json-schema.org/draft-07/schema', items: [{ type: 'string' }] }, ['a', 1], [1]],
  [{ ...draft('draft/2019-09'), dependentRequired: { id: ['b'] } }, { id: 1, b: 1 }, { id: 1 }],
  [{ ...draft('draft/2020-12'), prefixItems: [{ type: 'string' }], items: false }, ['a'], ['a', 1]],
  [{ $schema: 'http://json-schema.org/schema#', items: [{ type: 'string' }] }, ['a'], [1]],
  [{ properties: { a: { $id: '#/properties/a', type: 'string' } } }, { a: '' }, { a: 1 }],
  [{ properties: { a: money, b: { ...money, title: 'B' } } }, { a: 1, b: 2 }, { b: '' }],
  [{ properties: { id: { type: 'string' }, default: false, nullable: false } }, { id: '' }, { nullable: 1 }],
  [{ maximum: 5, exclusiveMaximum: false }, 5, 6],
  [{ type: 'string', enum: ['a'], nullable: true }, null, 'b'],
  [{ type: 'string', nullable: false }, '', null],
  [
    { nullable: true, allOf: [{ $ref: '#/components/schemas/id' }], components: { schemas: { id: money } } },
    null,
    '',
  ],
  [{ type: 'string', format: 'iban', example: 'x', examples: { a: 1 }, 'x-owner': { id: 'b' } }, 'x', 1],
  [{ oneOf: [{ type: 'object' }], discriminator: { propertyName: 'kind' } }, {}, 1],
])('%j takes %j and not %j', (schema, fits, breaks) => {
  expect(faultOfSchema(textOf(schema))).toBeUndefined();
  expect(violationIn(textOf(schema), textOf(fits))).toBeUndefined();
  expect(violationIn(textOf(schema), textOf(breaks))).toHaveProperty('field');
});

test.each([
  ['{"maximum":9223372036854775807}', '9223372036854775807', '9223372036854775808'],
  ['{"exclusiveMinimum":-9223372036854775808}', '-9223372036854775807', '-9223372036854775808'],
  ['{"items":{"multipleOf":2}}', '[9007199254740994]', '[9007199254740993]'],
  ['{"const":9007199254740993}', '9007199254740993', '9007199254740992'],
  [
    '{"enum":[{"id":9007199254740993,"a":1}]}',
    '{"a":1.0,"id":9007199254740993}',
    '{"a":1,"id":9007199254740992}',
  ],
  [
    '{"uniqueItems":true}',
    '[1234567890123456788,1234567890123456789,"1234567890123456789"]',
    '[1e18,1000000000000000000]',
  ],
])('%s tells %s from %s, to the last digit', (schema, fits, breaks) => {
  expect(violationIn(schema, fits)).toBeUndefined();
  expect(violationIn(schema, breaks)).toHaveProperty('field');
});

test('a number that is no multiple is told the step', () => {
  expect(violationIn(textOf({ properties: { total: { multipleOf: 0.01 } } }), '{"total":0.001}')).toEqual({
    field: 'data.total',
    message: "must be a multiple of 0.01, by its type's schema",
  });
});

test.each<[schema: object, why: string]>([
  [{ properties: { a: { type: 'text' } } }, 'its properties.a.type must be one of array, boolean, integer,'],
  [{ properties: { a: { required: true } } }, 'its properties.a.required must be a list'],
  [{ properties: { a: 'string' } }, 'its properties.a must be a JSON object'],
  [{ minLength: '3' }, 'its minLength must be a whole number'],
  [{ multipleOf: 0 }, 'its multipleOf must be > 0'],
  [{ $ref: 'https://example.com/a.json' }, 'it refers to https://example.com/a.json, which is not within it'],
  [{ pattern: '(a' }, 'its pattern "(a" is not a regular expression'],
  [{ pattern: '^[[:alpha:]]+$' }, 'is not a regular expression'],
  [{ pattern: '^\\h+$' }, 'is not a regular expression'],
])('%j is refused in plain words', (schema, why) => {
  expect(faultOfSchema(textOf(schema))).toContain(why);
});

const SENTENCE = '^([A-Za-z]+ ?)*$';
const NAME = 'Maria Alexandra Konstantina von Hohenzollern Sigmaringen';
const node = { $ref: '#' };
const branch = (kind: string) => ({ properties: { child: node, kind: { const: kind } } });
const nested = (depth: number, kind: string): object =>
  depth === 0 ? { kind } : { child: nested(depth - 1, kind), kind: 'c' };
const doubling = (combiner: string) => ({
  $ref: '#/$defs/0',
  $defs: Array.from({ length: 41 }, (_, level) => {
    const next = { $ref: `#/$defs/${level + 1}` };
    return level === 40 ? { type: 'string' } : { [combiner]: [next, next] };
  }),
});
const counting = Array.from({ length: 10_000 }, (_, n) => n);

test.each<[what: string, schema: object, fits: unknown, breaks: unknown]>([
  ['a nested repeat', { pattern: SENTENCE }, NAME, `${NAME}.`],
  ['a counted repeat', { pattern: '^(\\w+ ?){1,30}$' }, NAME, `${NAME}.`],
  ['a lookahead', { pattern: '^(?=(\\w+ ?)*$)M' }, NAME, `${NAME}.`],
  ['a backreference', { pattern: '^(["+])(\\w+ ?)*\\1$' }, `"${NAME}"`, `"${NAME}+`],
  ['patternProperties', { patternProperties: { [SENTENCE]: false } }, { [`${NAME}.`]: 1 }, { [NAME]: 1 }],
  ['propertyNames', { propertyNames: { pattern: SENTENCE } }, { [NAME]: 1 }, { [`${NAME}.`]: 1 }],
  ['the url format', { format: 'url' }, 'https://example.com/a', `http://${'a:'.repeat(2000)} `],
  ['a recursive oneOf', { oneOf: ['a', 'b', 'c'].map(branch) }, nested(200, 'a'), nested(200, 'd')],
  [
    'unevaluatedProperties',
    { anyOf: ['a', 'b', 'c'].map(branch), unevaluatedProperties: false },
    nested(200, 'a'),
    { ...nested(200, 'a'), extra: 1 },
  ],
  ['a doubling allOf', doubling('allOf'), 'a', 1],
  ['a doubling anyOf', doubling('anyOf'), 'a', 1],
  ['uniqueItems', { uniqueItems: true }, counting.map((n) => ({ n })), [...counting, 0]],
  ['a long enum', { items: { enum: counting } }, counting, [...counting, -1]],
])('%s gets the exact answer in few steps', (_what, schema, fits, breaks) => {
  expect(violationIn(textOf(schema), textOf(fits), 1_000_000)).toBeUndefined();
  expect(violationIn(textOf(schema), textOf(breaks), 1_000_000)).toHaveProperty('field');
});

test.each<[schema: object, data: unknown]>([
  [{ items: { type: 'number' } }, counting],
  [{ additionalProperties: { type: 'number' } }, Object.fromEntries(counting.slice(0, 1000).entries())],
  [{ allOf: Array(20).fill({ minLength: 1 }) }, 'a'.repeat(10_000)],
  [{ pattern: '^(a*)(a*)(a*)\\1\\2\\3b' }, 'a'.repeat(100)],
])('%j stops when its budget is used up', (schema, data) => {
  expect(violationIn(textOf(schema), textOf(data), 8000)).toBe(TOO_COSTLY);
});
