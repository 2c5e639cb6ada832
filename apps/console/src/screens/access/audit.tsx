import type { ReactNode } from 'react';
import { useRows } from '../../api/queries.js';
import { PERIOD_FILTERS, TENANT_FILTER, useFilters, type Filter } from '../../parts/filters.js';
import { Empty } from '../../parts/loaded.js';
import { Page } from '../../parts/page.js';
import { Status } from '../../parts/status.js';
import { PagedTable } from '../../parts/table.js';
import { RowTitle } from '../../parts/text-link.js';
import { Time } from '../../parts/time.js';
import { NOTHING } from '../../text/format.js';
import { useTenantColumn } from '../tenants/tenant-link.js';

const FILTERS: Filter[] = [
  { name: 'key', label: 'Key name or id' },
  { name: 'user', label: 'Person' },
  { name: 'action', label: 'Action' },
  { name: 'target', label: 'Target id' },
  ...PERIOD_FILTERS,
  TENANT_FILTER,
  { name: 'key_id', label: 'Key', control: 'chip' },
];

export function Audit(): ReactNode {
  const { terms, bar, noMatch } = useFilters(FILTERS);
  return (
    <Page title="Audit log" about="Every change, replay and read of a payload.">
      {bar}
      <PagedTable
        label="Audit log"
        rows={useRows('/api/audit', terms)}
        empty={noMatch ?? <Empty title="Nothing has been done yet" />}
        keyOf={(_, index) => index}
        columns={[
          {
            heading: 'Action',
            cell: ({ action, target, target_name, fields }) => (
              <RowTitle detail={[target_name, target, fields.join(', ')].filter(Boolean).join(' · ')}>
                {action}
              </RowTitle>
            ),
          },
          {
            heading: 'By',
            cell: ({ user, key_name, address }) => (
              <RowTitle detail={[user && user !== key_name && key_name, address].filter(Boolean).join(' · ')}>
                {user ?? key_name}
              </RowTitle>
            ),
          },
          useTenantColumn(),
          {
            heading: 'Answer',
            kind: 'word',
            cell: ({ status }) =>
              status ? <Status tone={status < 400 ? 'good' : 'bad'}>{status}</Status> : NOTHING,
          },
          { heading: 'When', kind: 'number', cell: ({ at }) => <Time of={at} /> },
        ]}
      />
    </Page>
  );
}
