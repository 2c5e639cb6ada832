import { expect, it } from '@jest/globals';
import { read, rejected } from '../../test/records.js';
import { plainProblems } from '../plain-message.js';
import { configFile } from './source.js';

function problemsOf(fields: object) {
  const { error } = configFile.safeParse({ sources: [{ topic: 'orders', type: 'topic', ...fields }] });
  return error ? plainProblems(error).map(({ message }) => message) : [];
}

it.each([
  ['*Internal', 'OrderInternal'],
  ['Order*', 'OrderInternal'],
  ['*.debug.*', 'order.debug.trace'],
  ['4*', 404],
])('skip %s leaves out %s, and nothing else', (pattern, t) => {
  const source = { type: 'value.t', skip: [pattern] };
  expect(read(source, { value: { t } })).toEqual({ skipped: expect.stringContaining('under skip') });
  expect(read(source, { value: { t: 'paid' } })).toMatchObject({ type: 'paid' });
});

it("skip and rename know Spring's classes by their full names too", () => {
  const source = { format: 'spring', skip: ['com.shop.internal.*'], rename: { 'com.shop.Paid': 'paid' } };
  const typed = (__TypeId__: string) => read(source, { headers: { __TypeId__ } });
  expect(typed('com.shop.internal.Audit')).toEqual({ skipped: 'Audit is listed under skip' });
  expect(typed('com.shop.Paid')).toMatchObject({ type: 'paid' });
});

it.each<[object, string]>([
  [{ rename: { 'Order*': 'order.changed' } }, 'with no *'],
  [{ rename: { OrderPaid: 'order.*' } }, 'with no *'],
  [{ topic: 'shop.*', types: ['*.*'] }, 'must list the public types'],
  [{ data: 'value.lines.*.sku' }, 'with no * or []'],
  [{ data: ['value.id', 'value.lines[*].sku'] }, 'with no * or []'],
  [{ data: { sku: 'value.lines[0].sku' } }, 'with no * or []'],
  [{ data: ['value.id', 'topic'] }, 'must be a field'],
  [{ tenant: 'header.tenant*' }, 'with no * or []'],
  [{ tenant: ['key', 'value.*.tenant'] }, 'with no * or []'],
])('%j is refused, since it would match nothing or too much', (fields, message) => {
  expect(problemsOf(fields)).toEqual([expect.stringContaining(message)]);
});

it('a name with * or [] can be quoted', () => {
  expect(read({ type: 'value."a[*]"' }, { value: { 'a[*]': 'paid' } })).toMatchObject({ type: 'paid' });
});

it('a refusal names the place that the value came from', () => {
  const source = { type: 'topic', created_at: ['header.at', 'value."paid.at"'] };
  expect(read(source, { value: { 'paid.at': 'noon' } })).toEqual(rejected('value."paid.at" must be'));
});
