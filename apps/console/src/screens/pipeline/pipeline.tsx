import type { Schemas } from '@hookline/sdk';
import type { ReactNode } from 'react';
import { LIVE_MS, useRead } from '../../api/queries.js';
import { to } from '../../parts/links.js';
import { Loaded } from '../../parts/loaded.js';
import { Page, Section } from '../../parts/page.js';
import { DataTable } from '../../parts/table.js';
import { CountLink, RowTitle } from '../../parts/text-link.js';
import { addressOf, count } from '../../text/format.js';
import { Health } from '../health/health.js';
import { useTenantColumn } from '../tenants/tenant-link.js';
import { Gaps } from './gaps.js';
import { Picture } from './picture.js';

type Busy = Schemas['Pipeline']['endpoints']['busiest'][number];

export function Pipeline(): ReactNode {
  const query = useRead('/api/pipeline', {}, { everyMs: LIVE_MS });
  const busiest = query.data?.data.endpoints.busiest ?? [];
  return (
    <Page
      title="Pipeline"
      about="What flows, and what waits at each stage, right now. Lag counts Kafka’s records, which can outlast their deliveries."
    >
      <Gaps />
      <Loaded query={query}>{({ data }) => <Picture pipeline={data} />}</Loaded>
      <Health of={{}} />
      {busiest.length > 0 && <Backlogs rows={busiest} />}
    </Page>
  );
}

function Backlogs({ rows }: { rows: Busy[] }): ReactNode {
  return (
    <Section title="Largest backlogs">
      <DataTable
        label="Largest backlogs"
        opens
        rows={rows}
        keyOf={({ webhook_id }) => webhook_id}
        columns={[
          {
            heading: 'Endpoint',
            cell: ({ webhook_id, url }) => <RowTitle to={to.endpoint(webhook_id)}>{addressOf(url)}</RowTitle>,
          },
          useTenantColumn(),
          { heading: 'Topic', cell: ({ topic }) => <span className="mono">{topic}</span> },
          { heading: 'Lag', kind: 'number', cell: ({ lag }) => count(lag) },
          {
            heading: 'Waiting',
            kind: 'number',
            cell: ({ webhook_id, backlog }) => (
              <CountLink of={backlog} to={to.deliveries({ webhook_id, status: 'waiting' })} />
            ),
          },
        ]}
      />
    </Section>
  );
}
