import { Button } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { to } from '../../parts/links.js';
import { Page, Section } from '../../parts/page.js';
import { EndpointStatus } from '../../parts/status.js';
import { TextLink } from '../../parts/text-link.js';
import { useSession } from '../../session/session.js';
import { addressOf, subscriptionOf } from '../../text/format.js';
import { DeliveryList } from '../deliveries/delivery-list.js';
import { Health } from '../health/health.js';
import { TenantLink } from '../tenants/tenant-link.js';
import { Condition, PauseButton } from './condition.js';
import { useRecovery } from './recovery.js';
import { PendingRotation } from './rotation.js';
import { SendTestButton } from './send-test.js';
import { Verification } from './verification.js';
import { BACK_TO_ENDPOINTS, WithEndpoint, type OfEndpoint } from './with-endpoint.js';

export function Endpoint(): ReactNode {
  return <WithEndpoint>{(props) => <Overview {...props} />}</WithEndpoint>;
}

function Overview({ webhook }: OfEndpoint): ReactNode {
  const { id, url, description, tenant, events } = webhook;
  const { isOperator, seesPayloads } = useSession();
  const recovery = useRecovery(webhook);
  const subscription = subscriptionOf(events) + (webhook.filter ? ', filtered' : '');
  return (
    <Page
      title={addressOf(url)}
      back={BACK_TO_ENDPOINTS}
      badge={<EndpointStatus of={webhook} />}
      about={
        <>
          {isOperator && (
            <>
              <TenantLink id={tenant} /> ·{' '}
            </>
          )}
          {[description, subscription, webhook.transform && 'changed by a script']
            .filter(Boolean)
            .join(' · ')}
        </>
      }
      actions={
        <>
          <SendTestButton webhook={webhook} />
          {recovery.button('Recover')}
          {webhook.active && <PauseButton webhook={webhook} />}
          {seesPayloads && (
            <Button component={Link} to={to.endpointTransform(id)} variant="default">
              Transform
            </Button>
          )}
          <Button component={Link} to={to.endpointSettings(id)} variant="default">
            Settings
          </Button>
        </>
      }
    >
      <Condition webhook={webhook} recover={recovery.button('Enable and recover')} />
      <Verification webhook={webhook} />
      {recovery.dialog}
      <PendingRotation
        webhook={webhook}
        action={<TextLink to={to.endpointSettings(id)}>Manage the secret</TextLink>}
      />
      <Health of={{ webhook_id: id }} />
      <Section title="Deliveries">
        <DeliveryList webhookId={id} hasUrl={!webhook.destination} />
      </Section>
    </Page>
  );
}
