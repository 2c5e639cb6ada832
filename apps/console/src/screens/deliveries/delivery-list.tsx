import type { Schemas } from '@hookline/sdk';
import type { ReactNode } from 'react';
import { useRows, type Rows } from '../../api/queries.js';
import {
  PERIOD_FILTERS,
  SUBJECT_FILTERS,
  TENANT_FILTER,
  useFilters,
  type Filter,
} from '../../parts/filters.js';
import { to } from '../../parts/links.js';
import { Empty } from '../../parts/loaded.js';
import { DELIVERY_STATUSES, DeliveryProgress, labelsOf } from '../../parts/status.js';
import { PagedTable } from '../../parts/table.js';
import { Detail, RowTitle } from '../../parts/text-link.js';
import { Time } from '../../parts/time.js';
import { useSession } from '../../session/session.js';
import { NOTHING, addressOf } from '../../text/format.js';

type Delivery = Schemas['Delivery'];

const FILTERS: Filter[] = [
  {
    name: 'status',
    label: 'Status',
    control: { waiting: 'Pending or retrying', ...labelsOf(DELIVERY_STATUSES) },
  },
  { name: 'type', label: 'Event type' },
  { name: 'event_id', label: 'Event id' },
  ...SUBJECT_FILTERS,
  { name: 'response_status', label: 'HTTP status' },
  ...PERIOD_FILTERS,
  { name: 'retry_step', label: 'Retry step', control: 'chip' },
];
const OWNER_FILTERS: Filter[] = [TENANT_FILTER, { name: 'webhook_id', label: 'Endpoint', control: 'chip' }];

/** All deliveries, or one endpoint's, under their filters. */
export function DeliveryList({
  webhookId,
  hasUrl = true,
}: {
  webhookId?: string;
  hasUrl?: boolean;
}): ReactNode {
  const filters = FILTERS.filter(({ name }) => hasUrl || name !== 'response_status');
  const { terms, bar, noMatch } = useFilters(webhookId ? filters : [...filters, ...OWNER_FILTERS]);
  const rows = useRows('/api/deliveries', { webhook_id: webhookId, ...terms });
  const none = (
    <Empty title="No deliveries yet">Each event that an endpoint subscribes to will show here.</Empty>
  );
  return (
    <>
      {bar}
      <DeliveryTable
        label="Deliveries"
        rows={rows}
        empty={noMatch ?? none}
        isOfOneEndpoint={webhookId !== undefined}
      />
    </>
  );
}

export function wentElsewhere({ url, last_attempt_url }: Delivery): boolean {
  return last_attempt_url !== null && last_attempt_url !== url;
}

interface TableProps {
  label: string;
  rows: Rows<Delivery>;
  empty: ReactNode;
  isOfOneEndpoint?: boolean;
}

export function DeliveryTable({ isOfOneEndpoint, ...table }: TableProps): ReactNode {
  const { isOperator } = useSession();
  return (
    <PagedTable
      {...table}
      opens
      keyOf={({ webhook_id, event_id }) => `${webhook_id} ${event_id}`}
      columns={[
        {
          heading: 'Event',
          cell: (delivery) => (
            <>
              <RowTitle to={to.delivery(delivery)} detail={delivery.event_id}>
                {delivery.event_type}
              </RowTitle>
              {isOfOneEndpoint && wentElsewhere(delivery) && (
                <Detail>Sent to {addressOf(delivery.last_attempt_url ?? '')}</Detail>
              )}
            </>
          ),
        },
        !isOfOneEndpoint && {
          heading: 'Endpoint',
          cell: ({ url, last_attempt_url, tenant }) => (
            <RowTitle detail={isOperator && tenant}>{addressOf(last_attempt_url ?? url)}</RowTitle>
          ),
        },
        { heading: 'Status', kind: 'word', cell: (delivery) => <DeliveryProgress of={delivery} /> },
        {
          heading: 'Last answer',
          cell: ({ response_status, diagnosis }) =>
            response_status ?? (diagnosis ? <Detail>{diagnosis.summary}</Detail> : NOTHING),
        },
        { heading: 'Attempts', kind: 'number', cell: ({ attempt_count }) => attempt_count },
        { heading: 'Created', kind: 'number', cell: ({ created_at }) => <Time of={created_at} /> },
      ]}
    />
  );
}
