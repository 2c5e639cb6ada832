import type { ReactNode } from 'react';
import { Page } from '../../parts/page.js';
import { DeliveryList } from './delivery-list.js';

export function Deliveries(): ReactNode {
  return (
    <Page title="Deliveries" about="One event on its way to one endpoint.">
      <DeliveryList />
    </Page>
  );
}
