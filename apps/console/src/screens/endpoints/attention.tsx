import type { QueryOf } from '@hookline/sdk';
import type { ReactNode } from 'react';
import { useRows } from '../../api/queries.js';
import { TENANT_FILTER, useFilters } from '../../parts/filters.js';
import { Notice } from '../../parts/notice.js';
import { Page, Section } from '../../parts/page.js';
import { CONDITIONS, type Condition } from '../../parts/status.js';
import { useDeliveryOptions } from '../destinations/delivery-options.js';
import { EndpointTable } from './endpoint-table.js';

const TROUBLES: [Condition, about: string][] = [
  [
    'failing',
    'Their latest attempts all failed. One delivered event takes them off this list, and a test does not.',
  ],
  ['unreliable', 'Their attempts keep failing between successes.'],
  ['disabled', 'They get no events until they are enabled.'],
  ['paused', 'Their deliveries collect until they are resumed.'],
  ['unverified', 'Their URLs have not echoed the ownership challenge, so nothing is sent to them.'],
];

export function Attention(): ReactNode {
  const { terms, bar } = useFilters([TENANT_FILTER]);
  const verifiesUrls = useDeliveryOptions().data?.data.verifies_urls;
  const troubles = TROUBLES.filter(([condition]) => condition !== 'unverified' || verifiesUrls);
  return (
    <Page title="Needs attention" about="Endpoints that are not taking all their events.">
      {bar}
      {troubles.map(([condition, about]) => (
        <Section key={condition} title={CONDITIONS[condition].label} about={about}>
          <Troubled label={CONDITIONS[condition].label} query={{ ...terms, condition, limit: 10 }} />
        </Section>
      ))}
    </Page>
  );
}

function Troubled({ label, query }: { label: string; query: QueryOf<'/api/webhooks'> }): ReactNode {
  const none = <Notice tone="good" title={`No endpoint is ${label.toLowerCase()}.`} />;
  return <EndpointTable label={label} rows={useRows('/api/webhooks', query)} empty={none} />;
}
