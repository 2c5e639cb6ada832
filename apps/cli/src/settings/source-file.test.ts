import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, it } from '@jest/globals';
import { Ajv } from 'ajv';
import { parse } from 'yaml';
import { configJsonSchema } from '#core';
import { readSourceFile } from './source-file.js';

const folder = mkdtempSync(join(tmpdir(), 'hookline-config-'));
afterAll(() => rmSync(folder, { recursive: true }));

function read(text: string) {
  writeFileSync(join(folder, 'hookline.yaml'), text);
  return readSourceFile({ HOOKLINE_CONFIG: join(folder, 'hookline.yaml') });
}

const published = JSON.parse(
  readFileSync(new URL('../../../../docs/hookline.schema.json', import.meta.url), 'utf8'),
) as object;
const validate = new Ajv({ allowUnionTypes: true, strictTypes: false }).compile(published);
const editorAccepts = (text: string) => validate(parse(text, { merge: true }));
const withSource = (...lines: string[]) => `sources:\n  - ${lines.join('\n    ')}\n`;
const mapped = (...lines: string[]) =>
  withSource('topic: a', 'type: topic', 'data:', ...lines.map((line) => `  ${line}`));
/** Its `lines` start at line 7. */
const changes = (...lines: string[]) =>
  withSource('topic: a', 'format: debezium', 'tenant: row.t', 'data: [row.id]', 'changes:', ...lines);

it('has its schema in the docs; `npm run config-schema` writes it', () => {
  expect(published).toEqual(configJsonSchema());
});

it.each([
  ['a topic alone', withSource('topic: orders'), { format: 'envelope', fromBeginning: false }],
  [
    'CRLF and a byte-order mark',
    '\ufeffsources:\r\n  - topic: a\r\n    from: beginning\r\n',
    { topic: 'a', fromBeginning: true },
  ],
  [
    'a pattern',
    withSource('topic: "*.outbox"', 'format: debezium-outbox', 'types: [order.*]'),
    { types: ['order.*'] },
  ],
  [
    'text that looks like numbers and booleans',
    withSource(
      'topic: 2026',
      'tenant: {constant: 007}',
      'id_prefix: 1.10',
      'rename: {1: 2}',
      'skip: [true]',
      'types: [2]',
    ),
    { topic: '2026', fields: { tenant: [{ text: '007' }] }, idPrefix: '1.10', skip: ['true'] },
  ],
  [
    'lists of places and of fields',
    withSource('topic: a', 'type: [header.type, topic]', 'data: [value.id, key.region]'),
    {
      format: 'json',
      data: {
        members: [
          { name: 'id', mapping: { from: { in: 'value' } } },
          { name: 'region', mapping: { from: { in: 'key' } } },
        ],
      },
    },
  ],
  [
    'named fields',
    withSource('topic: a', 'format: spring', 'data: {n: value.id}'),
    { data: { members: [{ name: 'n', mapping: { from: { path: ['id'] } } }] } },
  ],
  [
    'a mapping that nests, omits and takes from items',
    mapped(
      'a: {b: [value.c], d: {constant: 1}}',
      'e: {$from: value.e, $omit: [f.g]}',
      'h: {$each: value.h, $take: [item.i]}',
    ),
    {
      data: {
        members: [
          { mapping: { form: 'object' } },
          { mapping: { form: 'omit' } },
          { mapping: { form: 'each' } },
        ],
      },
    },
  ],
  [
    'changes of tables that fit a pattern',
    changes('- {type: paid, table: payments, became: {status: [paid, 2], is_live: true}}').replace(
      'topic: a',
      'topic: a.*',
    ),
    { changes: { rules: [{ operations: ['insert', 'update'] }], missingValues: 'reject' } },
  ],
  [
    'a merge',
    'sources:\n  - &first {topic: a, format: spring}\n  - {<<: *first, topic: b}',
    { topic: 'b', format: 'spring' },
  ],
])('reads %s, and so does an editor', (_, text, source) => {
  expect(read(text)!.at(-1)).toMatchObject(source);
  expect(editorAccepts(text)).toBe(true);
});

it.each([
  [withSource('topic: a', 'tennant: key'), '3: sources.0.tennant is not a known field'],
  [withSource('topic: a', 'format: avro'), '3: sources.0.format must be one of envelope, json'],
  [withSource('topic: a', 'tenant: acme'), '3: sources.0.tenant must be'],
  [withSource('topic: a', 'tenant: 7'), '3: sources.0.tenant must be'],
  [withSource('topic: a', 'tenant:'), '3: sources.0.tenant must be'],
  [
    withSource('topic: a', 'type:', '  - topic', '  - valu.type'),
    '5: sources.0.type.1 must be value, value.some.field',
  ],
  [withSource('topic: a', 'type: topic', 'data: {}'), '4: sources.0.data must name a field'],
  [withSource('topic: a', 'type: topic', 'data:', '  a: key', '  b: nowhere'), '6: sources.0.data.b must be'],
  [withSource('topic: a', 'rename:', '  A: ""'), '4: sources.0.rename.A must be 1 to 255'],
  [withSource('topic: a', 'data: value'), '2: sources.0.type is required'],
  [withSource('topic: a', 'format: json'), '2: sources.0.type is required'],
  [withSource('topic: a.*'), '2: sources.0.types must list the public types'],
  [withSource('topic: a.*', 'types: ["*"]'), '3: sources.0.types must list the public types'],
  [withSource('format: spring'), '2: sources.0.topic is required'],
  [withSource('orders'), '2: sources.0 must be fields, as in name: value'],
  [mapped('a:', '  b:', '    - value.c', '    - nowhere'), '8: sources.0.data.a.b.1 must be'],
  [mapped('a:', '  $each: value.a'), '6: sources.0.data.a.$each needs $take'],
  [mapped('$omit: [a]'), '5: sources.0.data.$omit needs $from'],
  [mapped('$from: value', '$omitt: [a]'), '6: sources.0.data.$omitt.0 must be'],
  [withSource('topic: a', 'format: debezium'), '2: sources.0.changes is required'],
  [changes('- type: a', '  operation: upsert'), '8: sources.0.changes.0.operation must be one or more of'],
  [
    withSource('topic: a', 'mappings:', '  b:', '    dta: value'),
    '5: sources.0.mappings.b.dta is not a known',
  ],
  ['', '1: sources is required'],
])('names the line at fault in %j, which an editor refuses too', (text, problem) => {
  expect(() => read(text)).toThrow(`hookline.yaml:${problem}`);
  expect(() => read(`\ufeff${text.replaceAll('\n', '\r\n')}`)).toThrow(`hookline.yaml:${problem}`);
  expect(editorAccepts(text)).toBe(false);
});

it.each([
  ['sources:\n  - topic: a\n  - topic: a', '3: sources.1.topic is already a source'],
  [withSource('topic: *.orders'), '2: a value that starts with * must be in quotes'],
  [withSource('topic: a', 'topic: b'), '3: Map keys must be unique'],
  [withSource('topic: a', 'type: topic', 'data: &a {b: *a}'), '4: *a stands within itself'],
  [mapped('a:', '  - value.b', '  - item.c'), '7: sources.0.data.a.1 can name an item only within $take'],
  [mapped('a: row.b'), '5: sources.0.data.a can name row only with format: debezium'],
  [
    mapped('$from: value', '$omit:', '  - a', '  - value.b'),
    '8: sources.0.data.$omit.1 is within $from already',
  ],
  [mapped('$from: value', '$omit: [a.0.b]'), '6: sources.0.data.$omit.0 must name a field, with no *'],
  [mapped('$from: value', 'a: value.a'), '6: sources.0.data.a cannot stand beside $from'],
  [withSource('topic: a', 'rename: {B: b}', 'mappings:', '  B: {}'), '5: sources.0.mappings.B is renamed'],
  [changes('- type: a'), '7: sources.0.changes.0.operation is required'],
  [
    changes('- {type: a, operation: update}', '- {type: b, changed: c}'),
    '8: sources.0.changes.1 comes too late',
  ],
  [changes('- {type: a, changed: c}', 'mappings:', '  b: {}'), '9: sources.0.mappings.b fits no type'],
  [
    changes('- {type: a, changed: c}', 'id: value.after.id'),
    '8: sources.0.id must name a column as row.name',
  ],
  [
    changes('- {type: a, changed: c}').replace('topic: a', 'topic: a.*'),
    '7: sources.0.changes.0 must name its table',
  ],
  [changes('- {type: a, changed: c}').replace('data', 'key'), '7: sources.0.changes.0 has no data'],
  [changes('- {type: a, changed: c}').replace('tenant', 'key'), '7: sources.0.changes.0 has no tenant'],
  [
    changes('- {type: a, changed: c}').replace('format: debezium', 'key: key'),
    '6: sources.0.changes needs format',
  ],
  [withSource('topic: a', '<<: b'), '3: << must be given fields'],
  [withSource('topic: a', 'id_prefix: hookline_'), '3: sources.0.id_prefix starts as only'],
  [
    withSource('topic: a', 'type: topic', 'data: [value.a.id, value.b.id]'),
    '4: sources.0.data has two fields',
  ],
])('names the line at fault in %j', (text, problem) => {
  expect(() => read(text)).toThrow(`hookline.yaml:${problem}`);
});

it('needs the file only if HOOKLINE_CONFIG names it', () => {
  expect(readSourceFile({})).toBeUndefined();
  expect(() => readSourceFile({ HOOKLINE_CONFIG: join(folder, 'absent') })).toThrow(
    'cannot be read (ENOENT)',
  );
});

it.each([
  [['skip: [Heartbeat Ping]'], 'a comma'],
  [['data: [value.id value.total]'], 'a comma'],
  [['skip:', '  - Heartbeat', '    Ping'], 'a dash'],
])('refuses %j, where two items of a list have run together', (lines, missing) => {
  expect(() => read(withSource('topic: a', 'format: spring', ...lines))).toThrow(
    `is probably two values; separate them with ${missing}`,
  );
});

it.each([[["skip: ['Order Completed']"]], [['skip:', '  - Order Completed']]])(
  'takes %j as one type with a space in its name',
  (lines) => {
    expect(read(withSource('topic: a', ...lines))).toMatchObject([{ skip: ['Order Completed'] }]);
  },
);

it.each([
  [mapped('$from: value.card', '$omit:', '- value.number'), 7, 'leave out "value."'],
  [mapped('$from: value', '$omit:', '- card, pin'), 7, 'must be one field'],
  [mapped('$from: value', '$omit:', '- /card/pin'), 7, 'must be one field'],
  [mapped('$from: value', '$omit:', '- $.pin'), 7, 'must be one field'],
  [mapped('from: value', 'omit: [value.card]'), 6, 'is probably meant as'],
  [mapped('all: value', '$omitt: value.card'), 6, 'is probably meant as'],
  [mapped('card: {$from: value.card, $omit: [pin]}', 'all: value'), 6, 'holds card.pin'],
  [
    changes(
      '- {type: a, operation: update}',
      'mappings:',
      '  a:',
      '    data:',
      '      now: {$from: row, $omit: [card]}',
      '      was: before',
    ),
    12,
    'holds card',
  ],
  [changes('- type: a', '  operation: insert', '  table: a, b'), 9, 'must be one table'],
])('refuses %j, which would send or skip what it does not mean to', (text, line, problem) => {
  expect(() => read(text)).toThrow(`hookline.yaml:${line}: `);
  expect(() => read(text)).toThrow(problem);
});
