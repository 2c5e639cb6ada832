import type { ReactNode } from 'react';
import { to } from '../../parts/links.js';
import type { Column } from '../../parts/table.js';
import { TextLink } from '../../parts/text-link.js';
import { useSession } from '../../session/session.js';
import { NOTHING } from '../../text/format.js';

export function TenantLink({ id }: { id: string }): ReactNode {
  return <TextLink to={to.tenant(id)}>{id}</TextLink>;
}

/** A customer has one tenant, and so no such column. */
export function useTenantColumn(): Column<{ tenant: string | null }> | false {
  return (
    useSession().isOperator && {
      heading: 'Tenant',
      cell: ({ tenant }) => (tenant === null ? NOTHING : <TenantLink id={tenant} />),
    }
  );
}
