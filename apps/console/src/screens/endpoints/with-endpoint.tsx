import type { Schemas } from '@hookline/sdk';
import { Stack } from '@mantine/core';
import type { UseQueryResult } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { useParams } from 'react-router';
import { LIVE_MS, useRead } from '../../api/queries.js';
import { to } from '../../parts/links.js';
import { Loaded } from '../../parts/loaded.js';
import { Notice } from '../../parts/notice.js';
import { Page, Section } from '../../parts/page.js';
import { Status } from '../../parts/status.js';
import { ExactTime } from '../../parts/time.js';
import { addressOf } from '../../text/format.js';
import { DeliveryList } from '../deliveries/delivery-list.js';

export interface OfEndpoint {
  webhook: Schemas['Webhook'];
}

export const BACK_TO_ENDPOINTS = { to: to.endpoints(), label: 'Endpoints' };

/** Rows and links name an endpoint after it is deleted, so this finds one of those too. */
export function useEndpoint(id: string): UseQueryResult<{ data: Schemas['Webhook'] }> {
  return useRead(
    '/api/webhooks/{id}',
    { path: { id }, query: { include_deleted: 'true' } },
    { everyMs: LIVE_MS },
  );
}

interface Props {
  /** The screen stays if its endpoint is deleted while it is open, so that what was typed can be copied. */
  hasForms?: boolean;
  children: (props: OfEndpoint) => ReactNode;
}

/** Loads the endpoint that the address names. A deleted one shows its history in place of the children. */
export function WithEndpoint(props: Props): ReactNode {
  const { id = '' } = useParams();
  const query = useEndpoint(id);
  const content = (
    <Loaded query={query}>{({ data }) => <Screen key={id} webhook={data} {...props} />}</Loaded>
  );
  return query.data ? (
    content
  ) : (
    <Page title="Endpoint" back={BACK_TO_ENDPOINTS}>
      {content}
    </Page>
  );
}

function Screen({ webhook, hasForms, children }: Props & OfEndpoint): ReactNode {
  const { id, url, description, deleted_at } = webhook;
  const [undeleted, setUndeleted] = useState(deleted_at ? undefined : webhook);
  if (!deleted_at && undeleted !== webhook) setUndeleted(webhook);
  const notice = deleted_at && (
    <Notice tone="warn" title="This endpoint was deleted">
      Nothing has been sent to it since <ExactTime of={deleted_at} />. Its deliveries can be read until they
      expire.
    </Notice>
  );
  if (undeleted && (!deleted_at || hasForms)) {
    return (
      <Stack>
        {notice}
        <div>{children({ webhook: undeleted })}</div>
      </Stack>
    );
  }
  return (
    <Page
      title={addressOf(url)}
      about={description}
      back={BACK_TO_ENDPOINTS}
      badge={<Status tone="quiet">Deleted</Status>}
    >
      {notice}
      <Section title="Deliveries">
        <DeliveryList webhookId={id} hasUrl={!webhook.destination} />
      </Section>
    </Page>
  );
}
