import type { ReactNode } from 'react';
import { useRows } from '../../api/queries.js';
import { TENANT_FILTER, useFilters } from '../../parts/filters.js';
import { to } from '../../parts/links.js';
import { Empty } from '../../parts/loaded.js';
import { Page } from '../../parts/page.js';
import { PagedTable } from '../../parts/table.js';
import { RowTitle } from '../../parts/text-link.js';
import { Time } from '../../parts/time.js';
import { useTenantColumn } from '../tenants/tenant-link.js';

export function RejectedRecords(): ReactNode {
  const { terms, bar, noMatch } = useFilters([{ name: 'topic', label: 'Topic' }, TENANT_FILTER]);
  return (
    <Page
      title="Rejected records"
      about="Kafka records that were not valid events. They are kept, and block nothing."
    >
      {bar}
      <PagedTable
        label="Rejected records"
        opens
        rows={useRows('/api/rejected-records', terms)}
        empty={noMatch ?? <Empty title="Nothing was rejected">Every record so far was a valid event.</Empty>}
        keyOf={({ id }) => id}
        columns={[
          {
            heading: 'Reason',
            cell: ({ id, reason, event_id }) => (
              <RowTitle to={to.rejectedRecord(id)} detail={event_id}>
                {reason}
              </RowTitle>
            ),
          },
          {
            heading: 'Topic',
            cell: ({ topic, partition, offset }) => (
              <RowTitle detail={`partition ${partition}, offset ${offset}`}>{topic}</RowTitle>
            ),
          },
          useTenantColumn(),
          { heading: 'Rejected', kind: 'number', cell: ({ rejected_at }) => <Time of={rejected_at} /> },
        ]}
      />
    </Page>
  );
}
