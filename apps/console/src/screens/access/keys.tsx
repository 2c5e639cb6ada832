import type { Schemas } from '@hookline/sdk';
import type { ReactNode } from 'react';
import { api } from '../../api/client.js';
import { useRows } from '../../api/queries.js';
import { ConfirmButton, DialogButton } from '../../parts/action.js';
import { TENANT_FILTER, useFilters } from '../../parts/filters.js';
import { to } from '../../parts/links.js';
import { Empty } from '../../parts/loaded.js';
import { Page } from '../../parts/page.js';
import { Status } from '../../parts/status.js';
import { PagedTable } from '../../parts/table.js';
import { RowTitle, TextLink } from '../../parts/text-link.js';
import { Time } from '../../parts/time.js';
import { TenantLink } from '../tenants/tenant-link.js';
import { KeyDialog } from './key-dialog.js';

export function Keys(): ReactNode {
  const { terms, bar, noMatch } = useFilters([TENANT_FILTER]);
  const add = (
    <DialogButton label="Make a key" variant="filled">
      {(dialog) => <KeyDialog tenant={terms.tenant} {...dialog} />}
    </DialogButton>
  );
  const none = (
    <Empty title="No keys yet">Make one for each service or person, and keep the admin key aside.</Empty>
  );
  return (
    <Page title="API keys" about="Each is stored as a hash. Its name leads to its history." actions={add}>
      {bar}
      <PagedTable
        label="API keys"
        rows={useRows('/api/keys', terms)}
        empty={noMatch ?? none}
        keyOf={({ id }) => id}
        columns={[
          {
            heading: 'Name',
            cell: ({ id, name, hint }) => (
              <RowTitle to={to.audit({ key: id })} detail={`ends in ${hint}`}>
                {name}
              </RowTitle>
            ),
          },
          {
            heading: 'Role',
            kind: 'word',
            cell: ({ role, webhook_id }) =>
              webhook_id ? <TextLink to={to.endpoint(webhook_id)}>{role} from one endpoint</TextLink> : role,
          },
          { heading: 'Tenant', cell: ({ tenant }) => (tenant === null ? 'All' : <TenantLink id={tenant} />) },
          { heading: 'Made', kind: 'word', cell: ({ created_at }) => <Time of={created_at} /> },
          {
            heading: 'Expires',
            kind: 'word',
            cell: ({ expires_at }) => (expires_at ? <Time of={expires_at} /> : 'Never'),
          },
          { heading: '', kind: 'number', cell: (key) => <Revoke of={key} /> },
        ]}
      />
    </Page>
  );
}

function Revoke({ of: { id, name, revoked_at } }: { of: Schemas['Key'] }): ReactNode {
  if (revoked_at) return <Status tone="quiet">Revoked</Status>;
  return (
    <ConfirmButton
      label="Revoke"
      size="xs"
      question={`Revoke ${name}?`}
      consequence="Whatever uses it, or a portal link that it made, is refused within a second. This cannot be undone."
      call={() => api().delete('/api/keys/{id}', { path: { id } })}
    />
  );
}
