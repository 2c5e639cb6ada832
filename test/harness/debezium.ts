// Change events of a Postgres table `payments`, as Debezium writes them.
import avsc from 'avsc';
import { framed, type MockRegistry } from './schema-registry.js';

interface Payment {
  id: bigint;
  merchant_id: string;
  amount: bigint;
  currency: string;
  status: string;
  /** `paymentsSource` leaves it out. */
  card_number: string | null;
}

type Part = 'key' | 'value';
type Encoding = 'json' | 'connect' | ((part: Part, content: object) => Buffer);

export function payment(columns: Partial<Payment> = {}): Payment {
  const usual = { id: 9007199254740993n, merchant_id: 'acme', amount: 1999n, currency: 'EUR' };
  return { ...usual, status: 'pending', card_number: null, ...columns };
}

export function paymentsSource(topic: string) {
  return {
    topic,
    format: 'debezium',
    tenant: 'row.merchant_id',
    data: ['row.id', 'row.amount', 'row.currency', 'row.status'],
    changes: [
      { type: 'payment.paid', became: { status: 'paid' } },
      { type: 'payment.created', operation: 'insert' },
      { type: 'payment.updated', operation: 'update' },
      { type: 'payment.deleted', operation: 'delete' },
    ],
  };
}

const COMMITTED_AT = Date.now();
let lastLsn = 24023128;

/** An insert has no `before`, and a delete no `after`. Give the same `lsn` twice for a change that is sent again. */
export function change(
  before: Payment | null,
  after: Payment | null,
  { encoding = 'json', lsn = ++lastLsn, op }: { encoding?: Encoding; lsn?: number; op?: string } = {},
): Record<Part, Buffer> {
  const origin = { connector: 'postgresql', name: 'shop', db: 'shop', schema: 'public', table: 'payments' };
  const value = {
    before,
    after,
    source: { ...origin, ts_ms: BigInt(COMMITTED_AT), lsn: BigInt(lsn) },
    op: op ?? (!before ? 'c' : after ? 'u' : 'd'),
    ts_ms: BigInt(Date.now()),
  };
  const encode = typeof encoding === 'function' ? encoding : encoding === 'json' ? plainJson : connectJson;
  return { key: encode('key', { id: (after ?? before)!.id }), value: encode('value', value) };
}

function plainJson(_: Part, content: object): Buffer {
  const text = JSON.stringify(content, (_, value: unknown) =>
    typeof value === 'bigint' ? `#${value}` : value,
  );
  return Buffer.from(text.replace(/"#(-?\d+)"/g, '$1'));
}

type Fields = Record<string, 'long' | 'string' | 'string?'>;

const KEY: Fields = { id: 'long' };
const ROW: Fields = {
  ...{ id: 'long', merchant_id: 'string', amount: 'long' },
  ...{ currency: 'string', status: 'string', card_number: 'string?' },
};
const SOURCE: Fields = {
  ...{ connector: 'string', name: 'string', db: 'string', schema: 'string', table: 'string' },
  ...{ ts_ms: 'long', lsn: 'long' },
};
const TAIL: Fields = { op: 'string', ts_ms: 'long' };

function connectJson(part: Part, payload: object): Buffer {
  const fieldsOf = (fields: Fields) =>
    Object.entries(fields).map(([field, type]) => {
      return { field, type: type === 'long' ? 'int64' : 'string', optional: type === 'string?' };
    });
  const struct = (field: string, fields: Fields) => ({ field, type: 'struct', fields: fieldsOf(fields) });
  const envelope = [struct('before', ROW), struct('after', ROW), struct('source', SOURCE), ...fieldsOf(TAIL)];
  const schema = { type: 'struct', fields: part === 'key' ? fieldsOf(KEY) : envelope };
  return plainJson(part, { schema, payload });
}

/** Registers the table's schemas under the topic's subjects. */
export function avroEncoding(registry: MockRegistry, topic = 'shop.public.payments'): Encoding {
  const fieldsOf = (fields: Fields) =>
    Object.entries(fields).map(([name, type]) => ({
      name,
      type: type === 'string?' ? ['null', 'string'] : type,
    }));
  const record = (name: string, fields: object[]) => ({ type: 'record', name, fields });
  const schemas = {
    key: record('Key', fieldsOf(KEY)),
    value: record('Envelope', [
      { name: 'before', type: ['null', record('Value', fieldsOf(ROW))] },
      { name: 'after', type: ['null', 'Value'] },
      { name: 'source', type: record('Source', fieldsOf(SOURCE)) },
      ...fieldsOf(TAIL),
    ]),
  };
  const long = avsc.types.LongType.__with({
    fromBuffer: (bytes: Buffer) => bytes.readBigInt64LE(),
    toBuffer: (value: bigint) => Buffer.from(BigInt64Array.of(value).buffer),
    fromJSON: BigInt,
    toJSON: Number,
    isValid: (value: unknown) => typeof value === 'bigint',
    compare: (a: bigint, b: bigint) => Math.sign(Number(a - b)),
  });
  const writerOf = (part: Part) => {
    const schema = JSON.stringify(schemas[part]);
    const id = registry.register(`${topic}-${part}`, { schema });
    const type = avsc.Type.forSchema(JSON.parse(schema) as avsc.Schema, { registry: { long } });
    return (content: object) => framed(id, type.toBuffer(content));
  };
  const writers = { key: writerOf('key'), value: writerOf('value') };
  return (part, content) => writers[part](content);
}
