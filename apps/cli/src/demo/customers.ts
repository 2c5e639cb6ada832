import type { BodyOf } from '#sdk';
import { type Behaviour, flaky, healthy, picky, slow, terse } from './behaviours.js';

export interface DemoEndpoint {
  path: string;
  behaviour: Behaviour | 'down';
  fields: Omit<BodyOf<'post', '/api/webhooks'>, 'url'> & { external_id: string };
}

export interface DemoTenant {
  id: string;
  name: string;
  plan: string;
  /** Its share of the traffic. */
  weight: number;
  endpoints: DemoEndpoint[];
}

/** Whose portal the banner links to. */
export const PORTAL_TENANT = 'larkspur-outfitters';

export const TENANTS: DemoTenant[] = [
  {
    id: PORTAL_TENANT,
    name: 'Larkspur Outfitters',
    plan: 'enterprise',
    weight: 4,
    endpoints: [
      {
        path: '/webhooks/payments',
        behaviour: healthy,
        fields: { external_id: 'orders', description: 'Order service', events: ['payment.*', 'refund.*'] },
      },
      {
        path: '/integrations/warehouse/events',
        behaviour: flaky,
        fields: {
          external_id: 'warehouse',
          description: 'Warehouse dispatch',
          events: ['payment.succeeded'],
        },
      },
      {
        path: '/storefront/hooks',
        behaviour: picky,
        fields: {
          external_id: 'storefront',
          description: 'Storefront order status',
          events: ['payment.*', 'refund.*', 'dispute.*'],
        },
      },
      {
        path: '/risk/large-payments',
        behaviour: terse,
        fields: {
          external_id: 'risk',
          description: 'Risk review of payments of 100.00 or more',
          events: ['payment.succeeded'],
          filter: { 'data.amount': { $gte: 10_000 } },
        },
      },
    ],
  },
  {
    id: 'quillstone-software',
    name: 'Quillstone Software',
    plan: 'growth',
    weight: 3,
    endpoints: [
      {
        path: '/api/billing/webhook',
        behaviour: healthy,
        fields: {
          external_id: 'billing',
          description: 'Billing and entitlements',
          events: ['invoice.*', 'subscription.*'],
          ordered: true,
        },
      },
      {
        path: '/erp/inbound/ledger',
        behaviour: slow,
        fields: {
          external_id: 'ledger',
          description: 'Accounting ledger',
          events: ['invoice.*', 'payout.paid', 'refund.created'],
          timeout: 5,
        },
      },
    ],
  },
  {
    id: 'tidewater-ferries',
    name: 'Tidewater Ferries',
    plan: 'growth',
    weight: 2,
    endpoints: [
      {
        path: '/bookings/payment-events',
        behaviour: terse,
        fields: { external_id: 'bookings', description: 'Booking confirmations', events: ['*'] },
      },
      {
        path: '/legacy/notify.php',
        behaviour: 'down',
        fields: {
          external_id: 'ticket-office',
          description: 'Ticket office (old server)',
          events: ['payment.failed', 'refund.created', 'payout.paid'],
        },
      },
    ],
  },
  {
    id: 'emberline-coffee',
    name: 'Emberline Coffee',
    plan: 'starter',
    weight: 1,
    endpoints: [
      {
        path: '/hooks/shop',
        behaviour: healthy,
        fields: { external_id: 'shop', description: 'Online shop', events: ['*'] },
      },
      {
        path: '/crm/sync',
        behaviour: healthy,
        fields: {
          external_id: 'crm',
          description: 'CRM sync, paused for a migration',
          events: ['customer.created', 'subscription.*'],
          paused: true,
        },
      },
    ],
  },
];
