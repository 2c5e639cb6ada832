import type { ReactNode } from 'react';
import { useRows } from '../../api/queries.js';
import { PERIOD_FILTERS, SUBJECT_FILTERS, TENANT_FILTER, useFilters } from '../../parts/filters.js';
import { Empty } from '../../parts/loaded.js';
import { Page } from '../../parts/page.js';
import { EventTable } from './event-table.js';

const FILTERS = [
  { name: 'type', label: 'Event type' },
  { name: 'id', label: 'Event id' },
  ...SUBJECT_FILTERS,
  ...PERIOD_FILTERS,
  TENANT_FILTER,
];

export function Events(): ReactNode {
  const { terms, bar, noMatch } = useFilters(FILTERS);
  const none = <Empty title="No events yet">They show here as soon as they are published.</Empty>;
  return (
    <Page title="Events" about="Everything that was published, whether or not an endpoint subscribes to it.">
      {bar}
      <EventTable rows={useRows('/api/events', terms)} empty={noMatch ?? none} />
    </Page>
  );
}
