import { Group } from '@mantine/core';
import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { api } from '../../api/client.js';
import { ConfirmButton } from '../../parts/action.js';
import { Facts } from '../../parts/facts.js';
import { to } from '../../parts/links.js';
import { Card, Page, Section } from '../../parts/page.js';
import { ExactTime } from '../../parts/time.js';
import { useSession } from '../../session/session.js';
import { addressOf } from '../../text/format.js';
import { PullGuide, PullKeys } from '../destinations/pulling.js';
import { kindOf } from '../destinations/target.js';
import { VersionSection } from '../versions/version-form.js';
import { changeEndpoint } from './condition.js';
import { DestinationForm } from './destination-form.js';
import { FlowForm } from './flow-form.js';
import { RequestForm } from './request-form.js';
import { Rotation } from './rotation.js';
import { Snippets } from './snippets.js';
import { SubscriptionForm } from './subscription-form.js';
import { Verification } from './verification.js';
import { WithEndpoint, type OfEndpoint } from './with-endpoint.js';

export default function Settings(): ReactNode {
  return <WithEndpoint hasForms>{({ webhook }) => <Sections webhook={webhook} />}</WithEndpoint>;
}

function Sections({ webhook }: OfEndpoint): ReactNode {
  const kind = kindOf(webhook);
  const { signature } = webhook.staged_secret ?? webhook;
  return (
    <Page title="Settings" back={{ to: to.endpoint(webhook.id), label: addressOf(webhook.url) }} isNarrow>
      <Section title="Destination">
        <DestinationForm webhook={webhook} />
        <Verification webhook={webhook} />
      </Section>
      {kind === 'pull' && (
        <>
          <Section title="Pull keys">
            <PullKeys webhook={webhook} />
          </Section>
          <Section title="How to consume">
            <PullGuide webhook={webhook} />
          </Section>
        </>
      )}
      <Section title="Subscription">
        <SubscriptionForm webhook={webhook} />
      </Section>
      <VersionSection webhook={webhook} />
      {kind !== 'pull' && (
        <Section title={webhook.public_key ? 'Signing key' : 'Signing secret'}>
          <Card>
            <Rotation webhook={webhook} />
            <details>
              <summary>How to verify a {kind === 'url' ? 'request' : 'message'}</summary>
              <Snippets signature={signature} kind={kind} />
            </details>
          </Card>
        </Section>
      )}
      {kind === 'url' && (
        <Section title="Requests">
          <RequestForm webhook={webhook} />
        </Section>
      )}
      <Section title="Flow">
        <FlowForm webhook={webhook} />
      </Section>
      <Section title="This endpoint">
        <DisableOrDelete webhook={webhook} />
      </Section>
    </Page>
  );
}

function DisableOrDelete({ webhook: { id, url, active, topic, created_at } }: OfEndpoint): ReactNode {
  const navigate = useNavigate();
  const { isOperator } = useSession();
  return (
    <Card>
      <Facts of={{ Id: id, Added: <ExactTime of={created_at} />, 'Kafka topic': isOperator && topic }} />
      <Group gap="xs">
        <ConfirmButton
          label="Disable"
          disabled={!active}
          question="Disable this endpoint?"
          consequence="It gets no new events, and its waiting deliveries become dead letters. To keep them, pause it instead."
          call={() => changeEndpoint(id, { active: false })}
        />
        <ConfirmButton
          label="Delete"
          c="var(--bad)"
          question="Delete this endpoint?"
          consequence={`${addressOf(url)} gets nothing more, and its waiting deliveries are cancelled. This cannot be undone.`}
          call={() => api().delete('/api/webhooks/{id}', { path: { id } })}
          onDone={() => navigate(to.endpoints())}
        />
      </Group>
    </Card>
  );
}
