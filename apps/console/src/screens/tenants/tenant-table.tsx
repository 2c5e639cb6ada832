import type { Schemas } from '@hookline/sdk';
import type { ReactNode } from 'react';
import { useRead, type Rows } from '../../api/queries.js';
import { to } from '../../parts/links.js';
import { Notice } from '../../parts/notice.js';
import { PagedTable } from '../../parts/table.js';
import { RowTitle } from '../../parts/text-link.js';
import { Time } from '../../parts/time.js';
import { count } from '../../text/format.js';
import { TenantLink } from './tenant-link.js';

/** Events do not add their tenant to the list, so one that has nothing else is looked up by its whole id. */
export function useUnlistedTenant(id = ''): ReactNode {
  const { data } = useRead(
    '/api/tenants/{tenant}/overview',
    { path: { tenant: id } },
    { enabled: id !== '' },
  );
  if (!data?.data.known || data.data.tenant) return null;
  return (
    <Notice tone="info" title={<TenantLink id={id} />}>
      Events name this tenant, but it has not been added.
    </Notice>
  );
}

export function TenantTable(props: { rows: Rows<Schemas['Tenant']>; empty: ReactNode }): ReactNode {
  return (
    <PagedTable
      {...props}
      label="Tenants"
      opens
      keyOf={({ id }) => id}
      columns={[
        { heading: 'Name', cell: ({ id, name }) => <RowTitle to={to.tenant(id)}>{name ?? id}</RowTitle> },
        { heading: 'Id', cell: ({ id }) => <span className="mono">{id}</span> },
        {
          heading: 'Endpoint limit',
          kind: 'number',
          cell: ({ endpoint_limit }) => (endpoint_limit === null ? 'Default' : count(endpoint_limit)),
        },
        { heading: 'Added', kind: 'number', cell: ({ created_at }) => <Time of={created_at} /> },
      ]}
    />
  );
}
