import { expect, test } from '@jest/globals';
import { Budget } from '../work/steps.js';
import { readDocument, readJson, writeJson, yamlWriting, type Tree } from './document-text.js';
import { WebhooksDocument, type BodyKind } from './read-openapi.js';
import { openApiOf } from './write-openapi.js';

async function typesIn(text: string, kind: BodyKind = 'auto') {
  const document = new WebhooksDocument(await readDocument(Buffer.from(text)));
  return document.keys.map((key) => document.typeAt(key, kind));
}

const HANDWRITTEN = `
openapi: 3.1.0
webhooks:
  orderPaid:
    $ref: '#/components/pathItems/OrderPaid'
  newPet:
    post:
      summary: A pet arrived
      x-internal: true
      requestBody:
        content:
          application/vnd.pets+json; charset=utf-8:
            schema: { $ref: '#/components/schemas/Pet' }
      responses:
        200: { description: OK }
components:
  pathItems:
    OrderPaid:
      post:
        description: |
          An order was paid.
        requestBody: { $ref: '#/components/requestBodies/OrderPaid' }
  requestBodies:
    OrderPaid:
      content:
        application/json:
          schema:
            allOf:
              - $ref: '#/components/schemas/Envelope'
              - properties:
                  type: { enum: [order.paid] }
                  data: { $ref: '#/components/schemas/Order' }
          examples:
            first: { $ref: '#/components/examples/Paid' }
  examples:
    Paid:
      value: { type: order.paid, data: { id: 9007199254740993, due: 2026-01-01, total: 1.50 } }
  schemas:
    Envelope:
      properties: { id: &text { type: string }, type: *text, data: {} }
    Order:
      properties:
        due: { <<: *text, format: date }
        default: { $ref: '#/components/schemas/Pet' }
        parent: { $ref: '#/components/schemas/Order' }
    Pet:
      example: { $ref: only text }
      properties:
        mother: { $ref: '#/components/schemas/Pet' }
`;

test('reads references, allOf, aliases and exact numbers', async () => {
  const [order, pet] = await typesIn(HANDWRITTEN);

  expect(order).toMatchObject({ name: 'order.paid', description: 'An order was paid.', isInternal: false });
  expect(writeJson(order!.example)).toBe('{"id":9007199254740993,"due":"2026-01-01","total":1.50}');
  const example = { $ref: 'only text' };
  expect(order!.schema).toEqual({
    properties: {
      due: { type: 'string', format: 'date' },
      default: { $ref: '#/$defs/Pet' },
      parent: { $ref: '#' },
    },
    $defs: { Pet: { example, properties: { mother: { $ref: '#/$defs/Pet' } } } },
  });
  expect(pet).toEqual({
    name: 'newPet',
    description: 'A pet arrived',
    isInternal: true,
    example,
    schema: { example, properties: { mother: { $ref: '#' } } },
  });
});

test('takes an envelope for the data when told to', async () => {
  const [order] = await typesIn(HANDWRITTEN, 'data');

  expect(order).toMatchObject({ name: 'orderPaid', schema: { allOf: [{ $ref: '#/$defs/Envelope' }, {}] } });
});

test.each([
  ['openapi: 3.1.0', 'not an OpenAPI 3.1 document with webhooks'],
  ['webhooks:\n  a: 1\n  a: 2', 'line 3'],
  ['webhooks: &a { b: *a }', 'aliases cannot be expanded'],
  ['webhooks: { a: .inf }', 'JSON has no number'],
  ['{"webhooks": {"a": "\\u00001"}}', 'NUL'],
  ['webhooks: { a: {} }', 'has no operation'],
  ['webhooks: { a: { $ref: "other.yaml#/a" } }', 'fetches nothing'],
  ['webhooks: { a: { $ref: "#/webhooks/a" } }', 'without end'],
  ['webhooks: { a: { $ref: "#/constructor" } }', 'not in the document'],
  ['webhooks: { a: { post: { requestBody: { content: { text/xml: {} } } } } }', 'no JSON body'],
])('refuses %s', async (text, reason) => {
  await expect(typesIn(text)).rejects.toThrow(reason);
});

test.each(['json', 'yaml'])('reads back what it writes as %s', async (format) => {
  const recursive = '"$defs":{"A":{"items":{"$ref":"#"}}},"properties":{"a":{"$ref":"#/$defs/A"}}';
  const types = [
    { name: 'bare', description: '', schema: null, example: null },
    {
      name: 'a/b',
      description: ' on: #\n\n"x"\u2028 ',
      schema: `{${recursive}}`,
      example: '{"a":[],"on":"no"}',
    },
    { name: 'a b', description: 'yes', schema: `{"$id":"urn:a",${recursive}}`, example: 'false' },
    {
      name: '__proto__',
      description: '1',
      schema: '{}',
      example: '{"__proto__":[9007199254740993,1.50,1e400,-0]}',
    },
    {
      name: 'own',
      description: '',
      schema: '{"examples":[1],"properties":{"type":{},"data":{}}}',
      example: null,
    },
    { name: 'merge', description: 'x'.repeat(100) + '\n\n y\n', schema: null, example: '{"<<":{"a":1}}' },
  ];
  const finish = new Budget(Infinity);
  const document = finish.attempt(openApiOf(types, { apiVersion: '2026-01-01', isOlder: false })) as Tree;
  const text = format === 'json' ? writeJson(document, 2) : finish.attempt(await yamlWriting(document));

  const valueOf = (json: string | null) => (json === null ? undefined : writeJson(readJson(json)));
  const textOf = (value: unknown) => (value === undefined ? undefined : writeJson(value));
  expect(
    (await typesIn(text as string)).map((type) => [
      type.name,
      type.description,
      textOf(type.schema),
      textOf(type.example),
    ]),
  ).toEqual(types.map((type) => [type.name, type.description, valueOf(type.schema), valueOf(type.example)]));
});
