import { describe, expect, it } from '@jest/globals';
import { eventOf, read, rejected } from '../../test/records.js';

const mapped = (data: unknown, value: string | object) => read({ type: 'topic', data }, { value });
const omitting = (value: string | object, ...$omit: string[]) => mapped({ $from: 'value', $omit }, value);

it('nests, and keeps the bytes of what it takes', () => {
  const data = {
    a: { id: 'value.id', more: ['value.n', 'value.none'] },
    gone: { x: 'value.none' },
    v: { constant: '1' },
  };
  expect(mapped(data, '{"id":9007199254740993,"n":[1.10, "\\u00e9"],"secret":1}')).toMatchObject({
    data: '{"a":{"id":9007199254740993,"more":{"n":[1.10, "\\u00e9"]}},"v":"1"}',
  });
});

it('a Kafka key that the source replaces is not kept of a rejected record', () => {
  const source = { type: 'topic', tenant: 'value.none', key: 'value.id', data: ['value.id'] };
  expect(eventOf(source, { key: 'SECRET', value: { id: 1 } })).toMatchObject({ subject: { key: null } });
});

describe('$omit', () => {
  it('refuses a second spelling, though the first is omitted', () => {
    const value = { id: 1, cardNumber: 'SECRET', CardNumber: 'SECRET' };
    expect(JSON.stringify(omitting(value, 'card_number', 'cardNumber'))).toContain('spells it CardNumber');
  });

  it.each(['card.number', 'card.number.full'])(
    'refuses a path that the record has flattened to %s',
    (name) => {
      const value = { id: 1, [name]: 'SECRET' };
      expect(JSON.stringify(omitting(value, 'card.number'))).toContain(`the record spells it \\"${name}\\"`);
      expect(omitting(value, 'card.number', `"${name}"`)).toMatchObject({ data: '{"id":1}' });
    },
  );

  it.each([
    [
      '{"s":1,"\\u00e9": 1.10 , "n":18446744073709551615}',
      's',
      '{"\\u00e9": 1.10 , "n":18446744073709551615}',
    ],
    ['{"a":1,"s":2}', 's', '{"a":1}'],
    ['{"s":1,"\\u0073":2,"a":{"s":3}}', 's', '{"a":{"s":3}}'],
    ['{"s":1}', 's', '{}'],
    ['{"s":1,"S":2}', 's', '{"S":2}'],
    ['{"value":{"s":1}}', '"value".s', '{"value":{}}'],
    ['{"l":[{"s":1,"a":2},[{"s":3}],null,[ ]]}', 'l.s', '{"l":[{"a":2},[{}],null,[ ]]}'],
    ['{"j":"{\\"s\\":1,\\"a\\":2}"}', 'j.s', '{"j":"{\\"a\\":2}"}'],
    ['{"a.b":1,"a":{"b":2}}', '"a.b"', '{"a":{"b":2}}'],
  ])('makes of %s, without %s, %s', (value, path, data) => {
    expect(omitting(value, path)).toMatchObject({ data });
  });

  it.each([
    [{ j: '{"s":"SECRET' }, 'broken JSON'],
    [{ j: [{ S: 'SECRET' }] }, 'spells it S'],
    [{ J: { s: 'SECRET' } }, 'spells it J'],
    [{ schema: {}, payload: { j: { s: 'SECRET' } } }, 'write $from: value.payload'],
    ['"SECRET"', 'must be an object or a list'],
    [`{"j":${'['.repeat(40)}{"s":"SECRET"}${']'.repeat(40)}}`, 'nests over 32'],
  ])('refuses %j, from which it cannot be sure to omit', (value, reason) => {
    expect(omitting(value, 'j.s')).toEqual(rejected(reason));
    expect(JSON.stringify(omitting(value, 'j.s'))).not.toContain('SECRET');
  });
});

it('a field that is omitted can be moved, and omitted under two spellings', () => {
  const data = { rest: { $from: 'value', $omit: ['a_b', 'aB', 'l'] }, moved: 'value.aB' };
  expect(mapped(data, { aB: 1, c: 2 })).toMatchObject({ data: '{"rest":{"c":2},"moved":1}' });
});

describe('$each', () => {
  const lines = ($take: unknown) => ({ $each: 'value.lines', $take });

  it('takes from each item, at any depth', () => {
    const take = { sku: 'item.sku', order: 'value.id', taxes: { $each: 'item.taxes', $take: 'item.rate' } };
    const value =
      '{"id":1,"lines":[{"sku":9007199254740993,"cost":5,"taxes":[{"rate":0.20},{}]},{"taxes":null}]}';
    expect(mapped(lines(take), value)).toMatchObject({
      data: '[{"sku":9007199254740993,"order":1,"taxes":[0.20,null]},{"order":1,"taxes":null}]',
    });
    expect(mapped(lines(['item.sku']), { lines: [{ cost: 5 }] })).toMatchObject({ data: '[{}]' });
  });

  it('refuses what is no list, and stops at the limit', () => {
    expect(mapped(lines('item'), { lines: { a: 1 } })).toEqual(rejected('value.lines must be a list'));
    expect(mapped(lines('value'), { lines: Array(100_000).fill(0) })).toEqual(rejected('over the limit'));
  });
});

describe('mappings', () => {
  const mappings = {
    'order.*': { data: ['value.id'] },
    'order.paid': { tenant: 'value.buyer', data: ['value.total'] },
  };
  const source = { type: 'value.t', tenant: 'value.shop', rename: { Paid: 'order.paid' }, mappings };
  const of = (t: string, more = {}) =>
    read({ ...source, ...more }, { value: { t, id: 1, total: 2, shop: 's', buyer: 'b' } });

  it('go by the public type, and take the rest from the source', () => {
    expect(of('Paid')).toMatchObject({ type: 'order.paid', tenant: 'b', data: '{"total":2}' });
    expect(of('order.sent')).toMatchObject({ tenant: 's', data: '{"id":1}' });
    expect(of('other', { data: 'value.shop' })).toMatchObject({ data: '"s"' });
  });

  it('let no other type out whole', () => {
    expect(of('other')).toEqual(rejected('fits nothing under mappings'));
    expect(of('other', { skip: ['other'] })).toHaveProperty('skipped');
  });
});
