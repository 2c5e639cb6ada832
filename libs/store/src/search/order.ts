// A search goes through events and deliveries in the order of their keys, which every index gives both ways.
import type { Parameters } from '../sql/parameters.js';
import type { DeliveryKey } from '../transitions/open-deliveries.js';

export const ORDERS = {
  older: { sort: 'DESC', beyond: '<', step: -1 },
  newer: { sort: 'ASC', beyond: '>', step: 1 },
} as const;

export type Direction = keyof typeof ORDERS;
export type Order = (typeof ORDERS)[Direction];

/** Where a search has got to, and which way it goes. */
export interface Cursor extends DeliveryKey {
  order: Order;
}

/** SQL for `ORDER BY`: the leading columns, if any, and then a delivery's key. */
export function byKey({ order }: Cursor, ...leading: string[]): string {
  return [...leading, 'event_seq', 'endpoint_seq'].map((column) => `${column} ${order.sort}`).join(', ');
}

/** SQL for whether a delivery's key lies beyond the cursor. */
export function isBeyond(parameters: Parameters, { event, endpoint, order }: Cursor): string {
  return `(event_seq, endpoint_seq) ${order.beyond} (${parameters.add(event)}, ${parameters.add(endpoint)})`;
}
