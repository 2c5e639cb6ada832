import avro from 'avsc';
import type { Message } from 'kafkajs';
import type { BenchEvent } from './events.js';

/** A way to write an event as a Kafka record. */
interface Shape {
  /** The rest of its source in `hookline.yaml`. */
  source: object;
  write: (event: BenchEvent) => Message;
}

const LINE = {
  type: 'record',
  name: 'Line',
  fields: [
    { name: 'sku', type: 'string' },
    { name: 'description', type: 'string' },
    { name: 'quantity', type: 'int' },
    { name: 'amount', type: 'long' },
  ],
};

const INVOICE = {
  type: 'record',
  name: 'Invoice',
  fields: [
    { name: 'ref', type: 'string' },
    { name: 'lines', type: { type: 'array', items: LINE } },
  ],
};

export const AVRO_SCHEMA = JSON.stringify({
  type: 'record',
  name: 'InvoiceEvent',
  fields: [
    { name: 'account', type: 'string' },
    { name: 'kind', type: 'string' },
    { name: 'invoice', type: INVOICE },
  ],
});

const avroType = avro.Type.forSchema(JSON.parse(AVRO_SCHEMA) as avro.Schema);
const SCHEMA_ONE = Buffer.of(0, 0, 0, 0, 1);
const MAPPING = { type: 'value.kind', tenant: 'value.account', data: 'value.invoice' };

function inOwnShape({ tenant, type, data }: BenchEvent): object {
  return { account: tenant, kind: type, invoice: data };
}

let cloudEvents = 0;

export const SHAPES = {
  envelope: { source: {}, write: (event) => ({ value: JSON.stringify(event) }) },
  cloudevents: {
    source: {},
    write: ({ tenant, type, data }) => ({
      value: JSON.stringify(data),
      headers: {
        'content-type': 'application/json',
        ce_specversion: '1.0',
        ce_source: '/billing',
        ce_id: String(cloudEvents++),
        ce_type: type,
        ce_tenant: tenant,
      },
    }),
  },
  mapped: { source: MAPPING, write: (event) => ({ value: JSON.stringify(inOwnShape(event)) }) },
  avro: {
    source: MAPPING,
    write: (event) => ({ value: Buffer.concat([SCHEMA_ONE, avroType.toBuffer(inOwnShape(event))]) }),
  },
} satisfies Record<string, Shape>;

export type ShapeName = keyof typeof SHAPES;

export function isShape(name: string): name is ShapeName {
  return name in SHAPES;
}
