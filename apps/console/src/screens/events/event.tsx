import type { Schemas } from '@hookline/sdk';
import { Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { useRead } from '../../api/queries.js';
import { useProgress } from '../../api/use-progress.js';
import { Code } from '../../parts/code.js';
import { Facts } from '../../parts/facts.js';
import { Hidden } from '../../parts/hidden.js';
import { to } from '../../parts/links.js';
import { Empty, Loaded } from '../../parts/loaded.js';
import { Card, Page, Section } from '../../parts/page.js';
import { DeliveryProgress } from '../../parts/status.js';
import { LongTable } from '../../parts/table.js';
import { RowTitle } from '../../parts/text-link.js';
import { ExactTime } from '../../parts/time.js';
import { useTerms } from '../../parts/use-terms.js';
import { useSession } from '../../session/session.js';
import { addressOf } from '../../text/format.js';
import { TenantLink } from '../tenants/tenant-link.js';
import { CancelButton } from './cancel-button.js';

export function Event(): ReactNode {
  const [{ id = '', tenant }] = useTerms(['id', 'tenant']);
  const query = useRead('/api/events/{id}', { path: { id }, query: { tenant } });
  useProgress({ event_id: id, tenant }, query.refetch);
  return (
    <Page
      title={query.data?.data.type ?? 'Event'}
      back={{ to: to.events(), label: 'Events' }}
      actions={query.data && <CancelButton event={query.data.data} />}
    >
      <Loaded query={query}>{({ data }) => <Story event={data} />}</Loaded>
    </Page>
  );
}

function Story({ event }: { event: Schemas['EventStory'] }): ReactNode {
  const { id, tenant, test, key, accepted_at, erased_at, payload, matching, deliveries, not_sent } = event;
  const { isOperator, seesPayloads } = useSession();
  return (
    <>
      <Card>
        <Facts
          of={{
            Id: <span className="mono">{id}</span>,
            Test: test && 'Sent by hand to one endpoint, with made-up data',
            Tenant: isOperator && <TenantLink id={tenant} />,
            'Ordering key': key,
            Tags: event.tags?.join(', '),
            Channels: event.channels.join(', '),
            Accepted: <ExactTime of={accepted_at} />,
            'Scheduled for': event.deliver_at && <ExactTime of={event.deliver_at} />,
            Cancelled: event.cancelled_at && <ExactTime of={event.cancelled_at} />,
            Status: matching && 'Still being matched with endpoints, so more may get it',
            Erased: erased_at && <ExactTime of={erased_at} />,
          }}
        />
      </Card>
      <div className="columns wide">
        <Stack>
          <Section title="Sent to">
            {deliveries.length > 0 ? <Sent deliveries={deliveries} /> : <NoDeliveries event={event} />}
          </Section>
          {not_sent.length > 0 && (
            <Section title="Not sent to">
              <LongTable
                label="Not sent to"
                opens
                rows={not_sent}
                keyOf={({ webhook_id }) => webhook_id}
                columns={[
                  {
                    heading: 'Endpoint, and why not',
                    cell: ({ webhook_id, url, explanation }) => (
                      <RowTitle to={to.endpoint(webhook_id)} detail={explanation}>
                        {addressOf(url)}
                      </RowTitle>
                    ),
                  },
                ]}
              />
            </Section>
          )}
        </Stack>
        <Section title="Payload">
          {payload === null ? (
            <Empty title="It was erased" />
          ) : seesPayloads ? (
            <Code title="Body" text={payload} mayBeJson />
          ) : (
            <Hidden what="The payload" />
          )}
        </Section>
      </div>
    </>
  );
}

function NoDeliveries({
  event: { erased_at, matching, not_sent },
}: {
  event: Schemas['EventStory'];
}): ReactNode {
  if (erased_at) {
    return <Empty title="No longer known">Its deliveries and their attempts were erased with it.</Empty>;
  }
  if (not_sent.some(({ reason }) => reason === 'expired')) {
    return <Empty title="No longer known">Its deliveries are older than the history that is kept.</Empty>;
  }
  return <Empty title={matching ? 'No endpoint yet' : 'No endpoint'} />;
}

function Sent({ deliveries }: { deliveries: Schemas['Delivery'][] }): ReactNode {
  return (
    <LongTable
      label="Sent to"
      opens
      rows={deliveries}
      keyOf={({ webhook_id }) => webhook_id}
      columns={[
        {
          heading: 'Endpoint',
          cell: (delivery) => (
            <RowTitle to={to.delivery(delivery)} detail={delivery.diagnosis?.summary}>
              {addressOf(delivery.last_attempt_url ?? delivery.url)}
            </RowTitle>
          ),
        },
        { heading: 'Status', kind: 'word', cell: (delivery) => <DeliveryProgress of={delivery} /> },
        { heading: 'Attempts', kind: 'number', cell: ({ attempt_count }) => attempt_count },
      ]}
    />
  );
}
