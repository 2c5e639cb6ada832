import type { Schemas } from '@hookline/sdk';
import type { UseQueryResult } from '@tanstack/react-query';
import { useRead } from '../../api/queries.js';

export type DeliveryOptions = Schemas['DeliveryOptions'];
export type DestinationOption = DeliveryOptions['destinations'][number];

/** An operator gets the right `aws_role` only by naming the tenant. */
export function useDeliveryOptions(tenant?: string): UseQueryResult<{ data: DeliveryOptions }> {
  return useRead('/api/delivery-options', { query: { tenant } });
}
