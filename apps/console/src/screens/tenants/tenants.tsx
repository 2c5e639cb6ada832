import type { ReactNode } from 'react';
import { useRows } from '../../api/queries.js';
import { DialogButton } from '../../parts/action.js';
import { useFilters } from '../../parts/filters.js';
import { Empty } from '../../parts/loaded.js';
import { Page } from '../../parts/page.js';
import { TenantDialog } from './tenant-dialog.js';
import { TenantTable, useUnlistedTenant } from './tenant-table.js';

export function Tenants(): ReactNode {
  const { terms, bar, noMatch } = useFilters([{ name: 'search', label: 'Name or id contains' }]);
  const unlisted = useUnlistedTenant(terms.search);
  const add = (
    <DialogButton label="Add tenant" variant="filled">
      {(dialog) => <TenantDialog {...dialog} />}
    </DialogButton>
  );
  const none = (
    <Empty title="No tenants yet">One appears with its first endpoint or key, or you can add it here.</Empty>
  );
  return (
    <Page
      title="Tenants"
      about="Your customers. An event reaches only its own tenant’s endpoints."
      actions={add}
    >
      {bar}
      {unlisted}
      <TenantTable rows={useRows('/api/tenants', terms)} empty={!unlisted && (noMatch ?? none)} />
    </Page>
  );
}
