import { Fragment, type ReactNode } from 'react';
import { to } from '../../parts/links.js';
import type { Column } from '../../parts/table.js';
import { TextLink } from '../../parts/text-link.js';
import { useSession } from '../../session/session.js';
import { NOTHING, counted } from '../../text/format.js';

export function TenantLink({ id }: { id: string }): ReactNode {
  return <TextLink to={to.tenant(id)}>{id}</TextLink>;
}

export function TenantLinks({ ids }: { ids: string[] }): ReactNode {
  return ids.map((id, index) => (
    <Fragment key={id}>
      {index > 0 && ', '}
      <TenantLink id={id} />
    </Fragment>
  ));
}

/** A customer has one tenant, and so no such column. */
export function useTenantColumn(): Column<{ tenant: string | null; tenants?: string[] }> | false {
  return (
    useSession().isOperator && {
      heading: 'Tenant',
      cell: ({ tenant, tenants }) => {
        if (tenant !== null) return <TenantLink id={tenant} />;
        return tenants?.length ? counted(tenants.length, 'tenant') : NOTHING;
      },
    }
  );
}
