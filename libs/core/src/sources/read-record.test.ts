import { describe, expect, it } from '@jest/globals';
import { read, rejected, wrapped, type Written } from '../../test/records.js';

describe('a placed field', () => {
  const record = {
    value: '{"a": {"b.c": "dotted", "list": ["first"]}, "big": 9223372036854775807, "none": null}',
    key: '{"region": "eu"}',
    headers: { 'x.y': 'header' },
  };
  const places: [unknown, string][] = [
    ['value.a."b.c"', 'dotted'],
    ['value.a.list.0', 'first'],
    ['key', record.key],
    ['key.region', 'eu'],
    ['header.x.y', 'header'],
    ['topic', 'outbox.event.order'],
    [{ constant: 'fixed' }, 'fixed'],
    [['value.absent', 'value.none', 'header.absent', 'key.region', 'topic'], 'eu'],
  ];

  it.each(places)('is found at %j', (place, text) => {
    const all = (value: unknown) => ({
      type: value,
      id: value,
      tenant: value,
      key: value,
      api_version: value,
    });
    expect(read(all(place), record)).toMatchObject(all(text));
  });

  it('keeps every digit of a number', () => {
    expect(read({ type: 'topic', id: 'value.big' }, record)).toMatchObject({ id: '9223372036854775807' });
  });

  it("gives the time, which is otherwise the record's", () => {
    const source = { type: 'topic', created_at: 'header.at' };
    expect(read(source, { headers: { at: '1782907200' } })).toMatchObject({
      created_at: '2026-07-01T12:00:00.000Z',
    });
    expect(read(source, {})).toMatchObject({ created_at: '1970-01-01T00:00:00.000Z' });
  });

  it.each([
    '{}',
    '{"shop":null}',
    '{"shop":""}',
    '{"shop":{}}',
    '{"shop":"a","shop":"b"}',
    '{"tenant":"a"}',
    '[]',
  ])('is rejected as the tenant of %s, even with a default tenant', (value) => {
    expect(read({ type: 'topic', tenant: 'value.shop' }, { value })).toEqual({
      rejected: expect.stringMatching(/^(tenant is missing|(value\.)?shop )/),
    });
  });

  it('takes the prefix as an id, unless it is empty or missing', () => {
    const withId = (id?: unknown) =>
      read({ type: 'topic', id: 'value.id', id_prefix: 'shop_' }, { value: { id } });
    expect(withId(7)).toMatchObject({ id: 'shop_7' });
    expect(withId('')).toEqual(rejected('id must be'));
    expect(withId()).toEqual(rejected('id is missing'));
  });

  it.each([{ type: 'topic', key: 'key' }, { format: 'debezium-outbox' }])(
    'orders by a binary key under %j',
    (source) => {
      expect(read(source, { key: Buffer.from([0, 0, 0, 0, 0, 0, 0, 42]) })).toMatchObject({
        key: '\0\0\0\0\0\0\0*',
      });
    },
  );
});

describe('types', () => {
  const source = {
    type: 'value.t',
    tenant: 'value.shop',
    rename: { Paid: 'order.paid', Seen: 'order.seen', 3: 'order.sent' },
  };
  const filtered = { ...source, skip: ['Seen', 'order.debug.*', '4'], types: ['order.*'] };

  it.each([
    ['Paid', 'order.paid'],
    ['order.other', 'order.other'],
    [3, 'order.sent'],
  ])('%j is sent as %s', (t, type) => {
    expect(read(filtered, { value: { t, shop: 'a' } })).toMatchObject({ type });
  });

  it.each([
    ['Seen', 'under skip'],
    ['order.debug.x', 'under skip'],
    [4, 'under skip'],
    ['constructor', 'under types'],
  ])('%j is skipped, though it has no tenant', (t, reason) => {
    expect(read(filtered, { value: { t } })).toEqual({ skipped: expect.stringContaining(reason) });
  });

  it.each([undefined, 5, {}])('%j is rejected, and not skipped', (t) => {
    expect(read(filtered, { value: { t, shop: 'a' } })).toEqual(rejected('value.t'));
  });
});

describe('data', () => {
  const value = '{"id": 9007199254740993, "order": { "total":1.10, "note":"\\u00e9" }, "secret": 1}';
  const order = '{ "total":1.10, "note":"\\u00e9" }';

  it.each<[unknown, string]>([
    [undefined, value],
    ['value.order', order],
    [['value.id', 'value.order.total', 'value.absent'], '{"id":9007199254740993,"total":1.10}'],
    [{ o: 'value.order', k: 'key', v: { constant: '1' } }, `{"o":${order},"k":"a\\"b","v":"1"}`],
  ])('from %j keeps its bytes', (data, expected) => {
    expect(read({ type: 'topic', data }, { value, key: 'a"b' })).toMatchObject({
      data: expected,
      id: 'derived',
    });
  });

  it.each<[unknown]>([['value.absent'], [['value.absent']]])('is rejected when nothing is at %j', (data) => {
    expect(read({ type: 'topic', data }, { value })).toEqual(rejected('data is missing'));
  });
});

describe('a CloudEvent', () => {
  const attributes = {
    specversion: '1.0',
    id: '1',
    source: '/shop',
    type: 'paid',
    tenant: 'acme',
    partitionkey: 'k',
  };
  const headers = Object.fromEntries(Object.entries(attributes).map(([name, text]) => [`ce_${name}`, text]));

  it.each<[Written, string]>([
    [{ value: { ...attributes, data: [1] } }, '[1]'],
    [{ value: attributes }, 'null'],
    [
      { value: { ...attributes, datacontenttype: 'application/json', data_base64: btoa('[1.10]') } },
      '[1.10]',
    ],
    [{ value: '[1.10]', headers }, '[1.10]'],
    [{ value: null, headers }, 'null'],
    [{ value: 'hi', headers: { ...headers, 'content-type': 'text/plain' } }, '"hi"'],
  ])('has one id in either mode: %j', (record, data) => {
    const { id } = read({}, { value: attributes }) as { id?: string };
    expect(read({}, record)).toMatchObject({ id, data, type: 'paid', tenant: 'acme', key: 'k' });
  });

  it('is rejected with no source, or as a batch', () => {
    expect(read({}, { value: { ...attributes, source: undefined } })).toEqual(rejected('source is required'));
    const batch = { value: [attributes], headers: { 'content-type': 'application/cloudevents-batch+json' } };
    expect(read({}, batch)).toEqual(rejected('must be one JSON object'));
  });
});

describe("Debezium's outbox", () => {
  const data = '{"total":1.10}';
  const plain = { id: 'row', eventType: 'Paid', tenant: 'acme' };
  const each = (change: (text: string) => string) =>
    Object.fromEntries(Object.entries(plain).map(([name, text]) => [name, change(text)]));

  it.each<[string, Written]>([
    ['expanded', { value: data, key: '7', headers: plain }],
    ['in a string', { value: JSON.stringify(data), key: '"7"', headers: each((text) => `"${text}"`) }],
    ['in a wrapped string', { value: wrapped(data), key: wrapped('7'), headers: each(wrapped) }],
    ['wrapped', { value: `{"schema":{},"payload":${data}}`, key: wrapped(7), headers: plain }],
    ['beside its columns', { value: wrapped({ ...plain, payload: data }), key: '7', headers: { id: 'row' } }],
  ])('is read with its payload %s', (_, record) => {
    expect(read({ format: 'debezium-outbox' }, record)).toMatchObject({
      id: 'row',
      type: 'Paid',
      tenant: 'acme',
      key: '7',
      data,
    });
  });

  it('falls back on the aggregate for a type, and on the payload for a tenant', () => {
    const record = { value: wrapped('{"tenant":"acme"}'), key: wrapped({ id: 7 }) };
    expect(read({ format: 'debezium-outbox' }, record)).toMatchObject({
      type: 'order',
      tenant: 'acme',
      key: '{"id":7}',
    });
  });

  it('skips a tombstone', () => {
    expect(read({ format: 'debezium-outbox' }, { value: null })).toEqual({ skipped: 'its value is null' });
  });
});

describe("Spring's JSON", () => {
  const typed = (__TypeId__: string) =>
    read({ format: 'spring' }, { headers: { __TypeId__, tenant: '"acme"' } });

  it.each([
    ['com.shop.OrderPaid', 'OrderPaid'],
    ['"com.shop.Events$OrderPaid"', 'OrderPaid'],
    ['order.paid', 'order.paid'],
    ['Order.Paid', 'Order.Paid'],
  ])('names %s %s', (typeId, type) => {
    expect(typed(typeId)).toMatchObject({ type, tenant: 'acme' });
  });

  it('rejects a huge header without stalling', () => {
    expect(typed(`"${'a'.repeat(20_000_000)}"`)).toEqual(rejected('header.__TypeId__ must be'));
  });
});
