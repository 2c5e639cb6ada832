import type { Schemas } from '@hookline/sdk';
import { Fragment, type ReactNode } from 'react';
import { useParams } from 'react-router';
import { LIVE_MS, useRead } from '../../api/queries.js';
import { to } from '../../parts/links.js';
import { Loaded } from '../../parts/loaded.js';
import { Page } from '../../parts/page.js';

export interface OfEndpoint {
  webhook: Schemas['Webhook'];
}

export const BACK_TO_ENDPOINTS = { to: to.endpoints(), label: 'Endpoints' };

/** Loads the endpoint that the address names. */
export function WithEndpoint({ children }: { children: (props: OfEndpoint) => ReactNode }): ReactNode {
  const { id = '' } = useParams();
  const query = useRead('/api/webhooks/{id}', { path: { id } }, { everyMs: LIVE_MS });
  const content = (
    <Loaded query={query}>{({ data }) => <Fragment key={id}>{children({ webhook: data })}</Fragment>}</Loaded>
  );
  return query.data ? (
    content
  ) : (
    <Page title="Endpoint" back={BACK_TO_ENDPOINTS}>
      {content}
    </Page>
  );
}
