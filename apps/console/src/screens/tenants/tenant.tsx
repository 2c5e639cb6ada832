import type { Schemas } from '@hookline/sdk';
import { Group } from '@mantine/core';
import type { ReactNode } from 'react';
import { api } from '../../api/client.js';
import { useRead, useRows } from '../../api/queries.js';
import { ChangeButton, DialogButton } from '../../parts/action.js';
import { to } from '../../parts/links.js';
import { Empty, Loaded } from '../../parts/loaded.js';
import { Notice } from '../../parts/notice.js';
import { Page, Section } from '../../parts/page.js';
import { TextLink } from '../../parts/text-link.js';
import { useTerms } from '../../parts/use-terms.js';
import { count } from '../../text/format.js';
import { PortalLink } from '../access/portal-link.js';
import { EndpointTable } from '../endpoints/endpoint-table.js';
import { Health } from '../health/health.js';
import { PersonDialog } from './person-dialog.js';
import { TenantDialog } from './tenant-dialog.js';

export function Tenant(): ReactNode {
  const [{ id = '' }] = useTerms(['id']);
  const query = useRead('/api/tenants/{tenant}/overview', { path: { tenant: id } });
  const { tenant, known } = query.data?.data ?? {};
  const actions = query.data && (
    <>
      {tenant ? (
        <DialogButton label="Edit">{(dialog) => <TenantDialog tenant={tenant} {...dialog} />}</DialogButton>
      ) : (
        <ChangeButton label="Add tenant" call={() => api().post('/api/tenants', { body: { id } })} />
      )}
      {known && (
        <DialogButton label="Export or erase a person">
          {(dialog) => <PersonDialog tenant={id} {...dialog} />}
        </DialogButton>
      )}
      {known && (
        <DialogButton label="Make a portal link" variant="filled">
          {(dialog) => <PortalLink tenant={id} {...dialog} />}
        </DialogButton>
      )}
    </>
  );
  const unknown = (
    <Empty title="Nothing is stored for this tenant">
      It was erased, its events have expired, or its id is mistyped. The audit log may still name it.
    </Empty>
  );
  return (
    <Page
      title={tenant?.name ?? id}
      about={
        query.data &&
        known &&
        [tenant?.name && id, svixNamesOf(tenant), usageOf(query.data.data), ...limitsOf(tenant)]
          .filter(Boolean)
          .join(' · ')
      }
      back={{ to: '/tenants', label: 'Tenants' }}
      actions={actions}
    >
      <Group gap="lg">
        <TextLink to={to.events({ tenant: id })}>Events</TextLink>
        <TextLink to={to.deliveries({ tenant: id })}>Deliveries</TextLink>
        <TextLink to={to.deadLetters({ tenant: id })}>Dead letters</TextLink>
        <TextLink to={to.keys(id)}>Keys</TextLink>
        <TextLink to={to.audit({ tenant: id })}>Audit log</TextLink>
      </Group>
      <Loaded query={query}>
        {({ data }) => (data.known ? <Activity tenant={id} isAdded={data.tenant !== null} /> : unknown)}
      </Loaded>
    </Page>
  );
}

function svixNamesOf(tenant: Schemas['TenantOverview']['tenant'] | undefined): string | undefined {
  if (!tenant?.svix) return undefined;
  const { id, uid } = tenant.svix;
  return `Svix application: ${id}${uid === null ? '' : ` (${uid})`}`;
}

function usageOf({ tenant, webhooks, endpoint_limit }: Schemas['TenantOverview']): string {
  const source = typeof tenant?.endpoint_limit === 'number' ? 'its own limit' : 'the default limit';
  return `Endpoints: ${count(webhooks)} of ${count(endpoint_limit)}, which is ${source}`;
}

function limitsOf(tenant: Schemas['TenantOverview']['tenant'] | undefined): string[] {
  if (!tenant) return [];
  const { retention, publish_rate_limit: publishing, delivery_rate_limit: delivery } = tenant;
  return [
    ...(retention ? [`Retention: ${retention}`] : []),
    ...(publishing ? [`Publishing: ${count(publishing)} a second`] : []),
    ...(delivery ? [`Deliveries: ${count(delivery)} a second`] : []),
  ];
}

function Activity({ tenant, isAdded }: { tenant: string; isAdded: boolean }): ReactNode {
  const none = (
    <Empty title="No endpoints yet">Send the tenant a portal link, and they can add their own.</Empty>
  );
  return (
    <>
      {!isAdded && (
        <Notice tone="info" title="This tenant has not been added">
          So far only events name it. Add it to give it a name or a limit.
        </Notice>
      )}
      <Health of={{ tenant }} />
      <Section title="Endpoints">
        <EndpointTable
          label="Endpoints"
          rows={useRows('/api/webhooks', { tenant })}
          empty={none}
          isOfOneTenant
        />
      </Section>
    </>
  );
}
