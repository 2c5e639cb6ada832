import { afterEach, expect, it, jest } from '@jest/globals';
import type { SourceRecord } from '#core';
import { SchemaRegistry } from './schema-registry.js';
import { encodedPart } from './wire-format.js';

afterEach(() => void jest.restoreAllMocks());

const hex = (digits: string) => Buffer.from(digits.replaceAll(' ', ''), 'hex');
const GUID = `01 ${'ab'.repeat(16)}`;

const recordOf = (value: Buffer, header?: string) =>
  ({
    topic: 'orders',
    value,
    headers: new Map(header ? [['__value_schema_id', hex(header)]] : []),
  }) as unknown as SourceRecord;

/** A path that has no answer gets a 404 with that code. */
async function read(answers: Record<string, unknown>, record: SourceRecord, code = 40403) {
  jest.spyOn(globalThis, 'fetch').mockImplementation((url) => {
    const answer = answers[(url as string).replace('http://127.0.0.1', '')];
    if (answer instanceof Response) return Promise.resolve(answer);
    return Promise.resolve(
      answer ? Response.json(answer) : Response.json({ error_code: code }, { status: 404 }),
    );
  });
  const registry = new SchemaRegistry('http://127.0.0.1');
  await registry.prepareFor([encodedPart(record, 'value')!]);
  return String(registry.decode(record, 'value'));
}

const SEVEN = recordOf(hex('00 00000001 0e'));

it("finds a schema whose subject is not the topic's", async () => {
  expect(await read({ '/schemas/ids/1': { schema: '"int"' } }, SEVEN)).toBe('7');
});

it('asks for the context of references where the answer has no subject, and waits if that fails', async () => {
  const part = (name: string) => ({
    schema: JSON.stringify({ type: 'record', name: 'Part', fields: [{ name, type: 'int' }] }),
  });
  const answering = (subjects: unknown) => ({
    '/schemas/ids/1?subject=orders-value': {
      schema: '"Part"',
      references: [{ name: 'Part', subject: 'part', version: 1 }],
    },
    '/schemas/ids/1/subjects?subject=orders-value': subjects,
    '/subjects/part/versions/1?deleted=true': part('usual'),
    '/subjects/%3A.sales%3Apart/versions/1?deleted=true': part('sales'),
  });

  expect(await read(answering([':.sales:orders-value']), SEVEN)).toBe('{"sales":7}');
  expect(await read(answering(undefined), SEVEN)).toBe('{"usual":7}');
  await expect(read(answering(new Response('', { status: 503 })), SEVEN)).rejects.toThrow('answered 503');
});

it("prefers the topic's subject to one that is named after the record, where answers name no subject", async () => {
  const order = (name: string) => ({
    schema: JSON.stringify({
      type: 'record',
      name: 'Order',
      namespace: 'shop',
      fields: [{ name, type: 'int' }],
    }),
  });
  const answering = (subject: string) => ({
    '/schemas/ids/1?subject=orders-value': order('usual'),
    '/schemas/ids/1?subject=orders-shop.Order': new Response('', { status: 403 }),
    '/schemas/ids/1?subject=shop.Order': order('sales'),
    '/schemas/ids/1/subjects?subject=orders-value': [subject],
  });

  expect(await read(answering('orders-value'), SEVEN)).toBe('{"usual":7}');
  expect(await read(answering('orders-shop.Order'), SEVEN)).toBe('{"usual":7}');
  expect(await read(answering('other-value'), SEVEN)).toBe('{"sales":7}');
});

it('does not wait for a GUID from a registry that predates them', async () => {
  await expect(read({}, recordOf(hex('0e'), GUID), 404)).rejects.toThrow('which the registry does not have');
});

it('needs no registry for JSON whose schema is named in a header', () => {
  const registry = new SchemaRegistry(undefined);

  expect(registry.decode(recordOf(Buffer.from('{"a":1}'), GUID), 'value')).toBeUndefined();
  expect(() => registry.decode(recordOf(Buffer.from('2'), GUID), 'value')).toThrow('is not set');
});

it("takes a key from Java's LongSerializer to name no schema", () => {
  const record = { topic: 'orders', key: hex('00000000000004d2'), headers: new Map() };

  expect(encodedPart(record as unknown as SourceRecord, 'key')).toBeUndefined();
});
