import { randomInt } from 'node:crypto';
import { around, newId, oneOf } from './chance.js';

export interface DemoEventType {
  name: string;
  description: string;
  /** How common it is. */
  weight: number;
  schema?: Record<string, unknown>;
  makeData: () => { id: string } & Record<string, unknown>;
}

const MONEY_SCHEMA = {
  type: 'object',
  required: ['id', 'amount', 'currency'],
  properties: {
    id: { type: 'string' },
    amount: { type: 'integer', minimum: 0, description: 'In the smallest unit, such as cents.' },
    currency: { type: 'string', pattern: '^[A-Z]{3}$' },
  },
};

function money(prefix: string, usualAmount: number): { id: string; amount: number; currency: string } {
  return { id: newId(prefix), amount: around(usualAmount), currency: oneOf(['USD', 'USD', 'EUR', 'GBP']) };
}

function card(): object {
  return { brand: oneOf(['visa', 'mastercard', 'amex']), last4: String(randomInt(1000, 10_000)) };
}

function daysFromNow(days: number): string {
  return new Date(Date.now() + days * 86_400_000).toISOString().slice(0, 10);
}

export const CATALOGUE: DemoEventType[] = [
  {
    name: 'payment.succeeded',
    description: 'A payment was captured, and its funds are on their way to the balance.',
    weight: 30,
    schema: MONEY_SCHEMA,
    makeData: () => ({ ...money('pay', 6000), customer: newId('cus'), order: newId('ord'), card: card() }),
  },
  {
    name: 'payment.failed',
    description: 'A payment was declined. decline_code says why.',
    weight: 6,
    makeData: () => ({
      ...money('pay', 6000),
      customer: newId('cus'),
      card: card(),
      decline_code: oneOf(['insufficient_funds', 'expired_card', 'do_not_honor']),
    }),
  },
  {
    name: 'refund.created',
    description: 'All or part of a payment was refunded.',
    weight: 5,
    schema: MONEY_SCHEMA,
    makeData: () => ({
      ...money('re', 3000),
      payment: newId('pay'),
      reason: oneOf(['requested_by_customer', 'duplicate', 'damaged_goods']),
    }),
  },
  {
    name: 'dispute.opened',
    description: 'A cardholder disputed a payment. Send evidence by respond_by.',
    weight: 2,
    makeData: () => ({
      ...money('dp', 9000),
      payment: newId('pay'),
      reason: oneOf(['fraudulent', 'product_not_received']),
      respond_by: daysFromNow(14),
    }),
  },
  {
    name: 'invoice.created',
    description: 'An invoice was finalized and sent.',
    weight: 10,
    makeData: () => {
      const invoice = money('in', 24_000);
      const lines = [{ description: oneOf(['Team plan', 'Extra seats', 'Usage']), amount: invoice.amount }];
      return { ...invoice, customer: newId('cus'), due_on: daysFromNow(30), lines };
    },
  },
  {
    name: 'invoice.paid',
    description: 'An invoice was paid in full.',
    weight: 10,
    makeData: () => ({ ...money('in', 24_000), customer: newId('cus'), payment: newId('pay') }),
  },
  {
    name: 'subscription.renewed',
    description: 'A subscription began a new period.',
    weight: 8,
    makeData: () => ({ ...money('sub', 2900), customer: newId('cus'), renews_on: daysFromNow(30) }),
  },
  {
    name: 'subscription.cancelled',
    description: 'A subscription was cancelled, and ends with its present period.',
    weight: 2,
    makeData: () => ({ id: newId('sub'), customer: newId('cus'), ends_on: daysFromNow(randomInt(1, 30)) }),
  },
  {
    name: 'customer.created',
    description: 'A customer was added.',
    weight: 6,
    makeData: () => ({ id: newId('cus'), country: oneOf(['US', 'DE', 'GB', 'JP', 'BR']), card: card() }),
  },
  {
    name: 'payout.paid',
    description: 'A payout reached the bank. ledger_entry is a 64-bit integer, so parse it as one.',
    weight: 4,
    makeData: () => ({
      ...money('po', 800_000),
      ledger_entry: 2n ** 62n + BigInt(randomInt(2 ** 47)),
      arrived_on: daysFromNow(0),
    }),
  },
];
