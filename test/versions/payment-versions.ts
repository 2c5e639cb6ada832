/** In 2027 a payment has `amount` and `currency`. In 2026 they were one object, and in 2025 `id` was `payment_id`. */
export const CURRENT = '2027-01-01';

export const changing = (statements: string) =>
  `function handler(webhook) {\n  const { data } = webhook.payload;\n  ${statements}\n  return webhook;\n}`;

const schemaOf = (properties: Record<string, string>) => ({
  type: 'object',
  properties: Object.fromEntries(Object.entries(properties).map(([name, type]) => [name, { type }])),
  required: Object.keys(properties),
  additionalProperties: false,
});

export const PAYMENT_TYPE = {
  example: { id: 1, amount: 42, currency: 'EUR', status: 'paid' },
  schema: schemaOf({ id: 'integer', amount: 'integer', currency: 'string', status: 'string' }),
  versions: {
    '2025-01-01': {
      transform: changing(
        'webhook.payload.data = { payment_id: data.id, total: data.amount.value, status: data.status };',
      ),
      schema: schemaOf({ payment_id: 'integer', total: 'integer', status: 'string' }),
    },
    '2026-01-01': {
      transform: changing(
        "if (data.status === 'odd') throw new Error('no such status');\n  data.amount = { value: data.amount, currency: data.currency };\n  delete data.currency;",
      ),
      schema: schemaOf({ id: 'integer', amount: 'object', status: 'string' }),
    },
  },
};
