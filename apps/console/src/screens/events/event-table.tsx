import type { Schemas } from '@hookline/sdk';
import type { ReactNode } from 'react';
import type { Rows } from '../../api/queries.js';
import { to } from '../../parts/links.js';
import { PagedTable } from '../../parts/table.js';
import { RowTitle } from '../../parts/text-link.js';
import { Time } from '../../parts/time.js';
import { useTenantColumn } from '../tenants/tenant-link.js';

export function EventTable(props: {
  label?: string;
  rows: Rows<Schemas['Event']>;
  empty: ReactNode;
}): ReactNode {
  return (
    <PagedTable
      label="Events"
      {...props}
      opens
      keyOf={({ tenant, id }) => `${tenant}\n${id}`}
      columns={[
        {
          heading: 'Type',
          cell: ({ id, tenant, type, test }) => (
            <RowTitle to={to.event(id, tenant)} detail={test ? 'Test' : undefined}>
              {type}
            </RowTitle>
          ),
        },
        { heading: 'Id', cell: ({ id }) => <span className="mono">{id}</span> },
        useTenantColumn(),
        { heading: 'Accepted', kind: 'number', cell: ({ accepted_at }) => <Time of={accepted_at} /> },
      ]}
    />
  );
}
