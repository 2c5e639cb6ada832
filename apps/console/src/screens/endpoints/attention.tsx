import type { QueryOf } from '@hookline/sdk';
import type { ReactNode } from 'react';
import { useRows } from '../../api/queries.js';
import { TENANT_FILTER, useFilters } from '../../parts/filters.js';
import { Notice } from '../../parts/notice.js';
import { Page, Section } from '../../parts/page.js';
import { EndpointTable } from './endpoint-table.js';

const TROUBLES: { query: QueryOf<'/api/webhooks'>; title: string; about: string }[] = [
  {
    query: { state: 'failing' },
    title: 'Failing',
    about: 'Every attempt has failed for a while. Deliveries are being retried.',
  },
  {
    query: { state: 'healthy', success_below: 0.9 },
    title: 'Unreliable',
    about: 'Over a tenth of their attempts failed in the last hour or two.',
  },
  { query: { state: 'disabled' }, title: 'Disabled', about: 'They get no events until they are enabled.' },
  { query: { state: 'paused' }, title: 'Paused', about: 'Their deliveries collect until they are resumed.' },
];

export function Attention(): ReactNode {
  const { terms, bar } = useFilters([TENANT_FILTER]);
  return (
    <Page title="Needs attention" about="Endpoints that are not taking all their events.">
      {bar}
      {TROUBLES.map(({ query, title, about }) => (
        <Section key={title} title={title} about={about}>
          <Troubled label={title} query={{ ...terms, ...query, limit: 10 }} />
        </Section>
      ))}
    </Page>
  );
}

function Troubled({ label, query }: { label: string; query: QueryOf<'/api/webhooks'> }): ReactNode {
  const none = <Notice tone="good" title={`No endpoint is ${label.toLowerCase()}.`} />;
  return <EndpointTable label={label} rows={useRows('/api/webhooks', query)} empty={none} />;
}
