import type { Schemas } from '@hookline/sdk';
import { useQueries } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { LIVE_MS, readOf, type Rows } from '../../api/queries.js';
import { to } from '../../parts/links.js';
import { EndpointStatus } from '../../parts/status.js';
import { PagedTable } from '../../parts/table.js';
import { CountLink, RowTitle } from '../../parts/text-link.js';
import { NOTHING, addressOf, duration, subscriptionOf } from '../../text/format.js';
import { Success } from '../health/success.js';
import { useTenantColumn } from '../tenants/tenant-link.js';

type Webhook = Schemas['Webhook'];
type Health = Schemas['WebhookHealth'];

const IDS_PER_CALL = 25;

function useHealthOf(webhooks: Webhook[]): Map<string, Health> {
  const calls = Array.from({ length: Math.ceil(webhooks.length / IDS_PER_CALL) }, (_, call) => {
    const ids = webhooks.slice(call * IDS_PER_CALL, (call + 1) * IDS_PER_CALL).map(({ id }) => id);
    return readOf(
      '/api/webhook-health',
      { query: { ids: ids.join(), step: 'hour' } },
      { everyMs: 2 * LIVE_MS },
    );
  });
  const healths = useQueries({ queries: calls }).flatMap(({ data }) => data?.data ?? []);
  return new Map(healths.map((health) => [health.webhook_id, health]));
}

interface Props {
  label: string;
  rows: Rows<Webhook>;
  empty: ReactNode;
  isOfOneTenant?: boolean;
}

export function EndpointTable({ isOfOneTenant, ...props }: Props): ReactNode {
  const tenantColumn = useTenantColumn();
  const healths = useHealthOf(props.rows.data ?? []);
  const ofHealth =
    (cell: (health: Health) => ReactNode) =>
    ({ id }: Webhook): ReactNode => {
      const health = healths.get(id);
      return health ? cell(health) : NOTHING;
    };
  return (
    <PagedTable
      {...props}
      opens
      keyOf={({ id }) => id}
      columns={[
        {
          heading: 'Endpoint',
          cell: ({ id, url, description, events }) => (
            <RowTitle to={to.endpoint(id)} detail={description || subscriptionOf(events)}>
              {addressOf(url)}
            </RowTitle>
          ),
        },
        !isOfOneTenant && tenantColumn,
        { heading: 'Status', kind: 'word', cell: (webhook) => <EndpointStatus of={webhook} /> },
        {
          heading: 'Success, last 24 hours',
          kind: 'word',
          cell: ofHealth((health) => <Success of={health} />),
        },
        {
          heading: 'Latency',
          kind: 'number',
          cell: ofHealth(({ totals }) => duration(totals.mean_duration_ms)),
        },
        {
          heading: 'Waiting',
          kind: 'number',
          cell: ofHealth(({ webhook_id, backlog }) => (
            <CountLink of={backlog} to={to.deliveries({ webhook_id, status: 'waiting' })} />
          )),
        },
        {
          heading: 'Dead',
          kind: 'number',
          cell: ofHealth(({ webhook_id, dead }) => (
            <CountLink of={dead} to={to.deadLetters({ webhook_id })} />
          )),
        },
      ]}
    />
  );
}
