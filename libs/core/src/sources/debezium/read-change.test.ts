import { describe, expect, it } from '@jest/globals';
import { eventOf, read, rejected, wrapped, type Written } from '../../../test/records.js';

const SOURCE = {
  format: 'debezium',
  tenant: 'row.shop',
  data: ['row.id', 'row.status', 'row.note'],
  changes: [
    { type: 'paid', became: { status: ['paid', 'settled'] } },
    { type: 'created', operation: 'insert' },
    { type: 'updated', operation: 'update' },
    { type: 'deleted', operation: 'delete' },
  ],
};
const ORIGIN = { connector: 'postgresql', schema: 'public', table: 'payments', ts_ms: 1782907200123, lsn: 5 };
const UNAVAILABLE = '__debezium_unavailable_value';
const SEND = { missing_values: 'send' };

const row = (columns = {}) => ({
  id: 7,
  shop: 'acme',
  status: 'new',
  note: 'hi',
  card: 'SECRET',
  ...columns,
});
const change = (op: string, before: object | null, after: object | null, origin = {}) => ({
  key: '{"id":7}',
  value: { before, after, source: { ...ORIGIN, ...origin }, op, ts_ms: 1 },
});
const update = (before: object | null, after: object) => change('u', before && row(before), row(after));
const insert = change('c', null, row());
const skipped = (reason: string) => ({ skipped: expect.stringContaining(reason) });

function outcome(written: Written, settings = {}) {
  const result = read({ ...SOURCE, ...settings }, written);
  expect(JSON.stringify(result)).not.toMatch(/SECRET|unavailable_value/);
  return result;
}

it("an insert has its chosen columns, its row's key and the database's time, with or without a schema", () => {
  const event = { type: 'created', tenant: 'acme', key: '7', created_at: '2026-07-01T12:00:00.123Z' };
  expect(outcome(insert)).toMatchObject({ ...event, data: '{"id":7,"status":"new","note":"hi"}' });
  expect(outcome({ key: wrapped({ id: 7 }), value: wrapped(insert.value) })).toEqual(outcome(insert));
});

it.each<[string, Written, object]>([
  ['becomes paid', update({}, { status: 'paid' }), { type: 'paid' }],
  ['is inserted as paid', change('c', null, row({ status: 'paid' })), { type: 'paid' }],
  ['was paid already', update({ status: 'paid' }, { status: 'paid', note: '' }), { type: 'updated' }],
  ['moves between listed values', update({ status: 'paid' }, { status: 'settled' }), { type: 'updated' }],
  ['changes only in an omitted column', update({}, { card: 'x' }), skipped('touches no chosen column')],
  ['is deleted', change('d', row(), null), { type: 'deleted', data: '{"id":7,"status":"new","note":"hi"}' }],
  ['is read by a snapshot', change('r', null, row({ status: 'paid' })), skipped('snapshot of payments')],
  ['lacks a column that decides', update({}, { status: undefined }), rejected('has no such column')],
])('a row that %s', (_, written, expected) => {
  expect(outcome(written)).toMatchObject(expected);
});

it.each<[Written['value'], object]>([
  [null, skipped('null')],
  ['{"schema":null,"payload":null}', skipped('null')],
  [{ ts_ms: 1 }, skipped('heartbeat')],
  [{ status: 'END', id: '1', event_count: 1, data_collections: [] }, skipped('transaction')],
  [{ source: ORIGIN, ddl: 'SECRET', tableChanges: [] }, skipped('schema')],
  [{ op: 'm', source: ORIGIN, message: {} }, skipped('message')],
  [change('t', null, null).value, rejected('payments was truncated')],
  [change('SECRET', null, null).value, rejected('value.op must be')],
  [{ ...insert.value, after: '{"card":"SECRET"}' }, rejected("must be a table's row")],
  [row(), rejected('ExtractNewRecordState')],
])('the value %j is no event', (value, expected) => {
  expect(outcome({ value })).toEqual(expected);
});

it('types go by table and by changed column, and old values can be sent', () => {
  const changes = [
    { type: 'refund', table: 'refunds', operation: ['update', 'snapshot'] },
    { type: 'noted', table: 'public.payments', changed: 'note' },
  ];
  const settings = { changes, mappings: { noted: { data: { was: 'before.note' } } } };
  expect(outcome(change('r', null, row(), { table: 'refunds' }), settings)).toMatchObject({ type: 'refund' });
  expect(outcome(update({}, { note: 'x' }), settings)).toMatchObject({ type: 'noted', data: '{"was":"hi"}' });
  expect(outcome(update({}, { status: 'x' }), settings)).toEqual(skipped('fits nothing'));
});

it.each([
  ['True', false, true],
  ['~', 0, null],
])('a row of blanks that keeps its tenant is whole, and can become %s', (flag, old, now) => {
  const settings = { data: ['row.id'], changes: [{ type: 'flagged', became: { flag } }] };
  const [before, after] = [old, now].map((flag) => ({ id: 7, shop: 'acme', flag }));
  expect(outcome(change('u', before!, after!), settings)).toMatchObject({ type: 'flagged' });
});

it('decimals and 64-bit numbers keep every digit, before a change and after it', () => {
  const fields = [
    { field: 'id', type: 'int64' },
    {
      field: 'total',
      type: 'bytes',
      name: 'org.apache.kafka.connect.data.Decimal',
      parameters: { scale: '2' },
    },
  ];
  const schema = {
    type: 'struct',
    fields: ['before', 'after'].map((field) => ({ field, type: 'struct', fields })),
  };
  const [before, after] = ['B88=', 'f/////////8='].map((total) => row({ id: 'ID', total }));
  const value = JSON.stringify({ schema, payload: change('u', before!, after!).value });
  const data = { id: 'row.id', total: 'row.total', was: 'before.total' };
  expect(outcome({ value: value.replaceAll('"ID"', '9007199254740993') }, { data })).toMatchObject({
    data: '{"id":9007199254740993,"total":92233720368547758.07,"was":19.99}',
  });
});

it('only the chosen part of a JSON column counts, and text that looks like JSON stays text', () => {
  const settings = { data: { note: 'row.note', meta: { $from: 'row.card', $omit: ['pin'] } } };
  const card = (brand: string, pin: string) => ({ note: '[1]', card: JSON.stringify({ brand, pin }) });
  expect(outcome(update(card('a', '1'), card('a', 'SECRET')), settings)).toHaveProperty('skipped');
  expect(outcome(update(card('a', '1'), card('b', 'SECRET')), settings)).toMatchObject({
    data: '{"note":"[1]","meta":{"brand":"b"}}',
  });
});

it('tenants, channels, tags and deliver_at can stand in columns', () => {
  const places = {
    tenants: ['row.shop', { constant: 'market' }],
    channels: 'row.status',
    deliver_at: 'row.due',
  };
  const settings = { ...SOURCE, mappings: { created: { ...places, tags: { payment: 'row.id' } } } };
  expect(eventOf(settings, change('c', null, row({ due: '2020-01-01T00:00:00Z' })))).toMatchObject({
    ...{ tenants: ['acme', 'market'], channels: ['new'], tags: ['payment:7'], deliverAt: Date.UTC(2020, 0) },
  });
});

it('a primary key that is not chosen orders events without being kept', () => {
  const { key } = outcome({ ...insert, key: '{"card":"SECRET"}' }) as { key?: string };
  expect(key).toMatch(/^[\da-f]{32}$/);
  expect(outcome({ ...update({}, { note: '' }), key: '{"card":"SECRET"}' })).toMatchObject({ key });
});

it('a change that is sent again has the same id, and no other change has', () => {
  const idOf = (written: Written) => (outcome(written) as { id?: string }).id;
  const again = {
    ...insert,
    value: { ...change('c', null, row(), { sequence: '[null,"5"]' }).value, ts_ms: 2 },
  };
  expect(idOf(again)).toBe(idOf(insert));
  const binlog = (row: number) => ({ connector: 'mysql', server_id: 1, file: 'bin.1', pos: 4, row });
  const others = [
    ...[{ lsn: 6 }, { table: 'refunds' }, binlog(0), binlog(1)].map((origin) =>
      change('c', null, row(), origin),
    ),
    ...[insert, { ...insert, key: '{"id":8}' }, change('d', row(), null)],
    change('c', null, row({ note: 'of the same COPY, under a key that is not unique' })),
  ];
  expect(new Set([...others.map(idOf), 'derived']).size).toBe(others.length + 1);
  // Rows with no key can share a position.
  expect(idOf({ value: insert.value })).toBe('derived');
});

describe('without REPLICA IDENTITY FULL', () => {
  const filled = { id: 7, shop: '', status: '', note: null, card: null };
  const inKey = { tenant: { constant: 'acme' } };

  it.each<[string, Written, object, object]>([
    ['an update', update(null, {}), {}, { type: 'updated' }],
    ['a paid row', update(null, { status: 'paid' }), {}, { type: 'paid' }],
    ['an old row of fillers', change('u', filled, row({ status: 'paid' })), {}, { type: 'paid' }],
    ['a delete', change('d', filled, null), inKey, { type: 'deleted', data: '{"id":7}' }],
    ['a delete under a bare key', { ...change('d', filled, null), key: '7' }, inKey, { data: '{"id":7}' }],
    [
      'a delete under a key in text',
      { ...change('d', filled, null), key: 'Struct{id=7}' },
      inKey,
      { data: '{"id":7}' },
    ],
    ['a delete by an index', change('d', { ...filled, shop: 'acme' }, null), {}, { data: '{"id":7}' }],
    ['a large value', update(null, { note: UNAVAILABLE }), {}, { data: '{"id":7,"status":"new"}' }],
  ])('%s is rejected, unless the source says to send', (_, written, settings, sent) => {
    expect(outcome(written, settings)).toEqual(rejected('REPLICA IDENTITY FULL'));
    expect(outcome(written, { ...settings, ...SEND })).toMatchObject(sent);
  });

  it('a filler is never a tenant', () => {
    const deleted = change('d', { ...filled, shop: 0, status: 'its default' }, null);
    expect(outcome(deleted, SEND)).toHaveProperty('rejected');
    expect(outcome(deleted, { ...SEND, tenant: ['row.shop', { constant: 'other' }] })).toHaveProperty(
      'rejected',
    );
  });

  it('a delete that needs only its key is sent', () => {
    expect(outcome(change('d', filled, null), { ...inKey, data: ['row.id'] })).toMatchObject({
      data: '{"id":7}',
    });
  });

  it('a rejected change can be found by its tenant and key', () => {
    expect(eventOf(SOURCE, update(null, {}))).toMatchObject({
      subject: { tenant: 'acme', key: Buffer.from('7') },
    });
  });
});

it.each<[unknown]>([[UNAVAILABLE], [btoa(UNAVAILABLE)], [[UNAVAILABLE]], [[...Buffer.from(UNAVAILABLE)]]])(
  'the placeholder %j means that a value is as it was',
  (note) => {
    expect(outcome(update({}, { note }))).toEqual(skipped('touches no chosen column'));
    expect(outcome(update({}, { note, status: 'x' }))).toMatchObject({
      data: '{"id":7,"status":"x","note":"hi"}',
    });
    expect(outcome(update({ note }, { note, status: 'x' }))).toEqual(rejected('row.note is missing'));
    expect(outcome(update({ card: note }, { card: note, status: 'x' }))).toMatchObject({ type: 'updated' });
  },
);

it('a row whose key changed is inserted anew, but has not become anything', () => {
  const moved = (status: string) => ({
    ...change('c', null, row({ status })),
    headers: { '__debezium.oldkey': '{"id":6}' },
  });
  expect(outcome(moved('new'))).toMatchObject({ type: 'created' });
  expect(outcome(moved('paid'))).toEqual(rejected("the row's key changed"));
});
