import { Button } from '@mantine/core';
import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useRows } from '../../api/queries.js';
import { TENANT_FILTER, useFilters, type Filter } from '../../parts/filters.js';
import { to } from '../../parts/links.js';
import { Empty } from '../../parts/loaded.js';
import { Page } from '../../parts/page.js';
import { CONDITIONS, labelsOf } from '../../parts/status.js';
import { useSession } from '../../session/session.js';
import { EndpointTable } from './endpoint-table.js';

const FILTERS: Filter[] = [
  { name: 'url', label: 'URL contains' },
  { name: 'condition', label: 'Status', control: labelsOf(CONDITIONS) },
  TENANT_FILTER,
];

export function Endpoints(): ReactNode {
  const { mayChange } = useSession();
  const { terms, bar, noMatch } = useFilters(FILTERS);
  const rows = useRows('/api/webhooks', terms);
  const isFirstVisit = rows.data?.length === 0 && !noMatch;
  const add = mayChange && (
    <Button component={Link} to={to.newEndpoint(terms.tenant)} leftSection={<Plus size={16} />}>
      Add endpoint
    </Button>
  );
  const welcome = (
    <Empty title="No endpoints yet" action={add}>
      Say where your events should go, pick the ones that you want, and send a test.
    </Empty>
  );
  return (
    <Page title="Endpoints" about="Where events are sent." actions={!isFirstVisit && add}>
      {!isFirstVisit && bar}
      <EndpointTable label="Endpoints" rows={rows} empty={noMatch ?? welcome} />
    </Page>
  );
}
