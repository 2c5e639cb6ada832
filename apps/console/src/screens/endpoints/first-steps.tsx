import { Button, Group } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link, Navigate } from 'react-router';
import { Code } from '../../parts/code.js';
import { to } from '../../parts/links.js';
import { Loaded } from '../../parts/loaded.js';
import { NewSecret } from '../../parts/new-secret.js';
import { Card, Page, Section } from '../../parts/page.js';
import { forgetSecret, useUnsavedSecrets } from '../../session/unsaved-secrets.js';
import { PullGuide, PullKeys } from '../destinations/pulling.js';
import { kindOf } from '../destinations/target.js';
import { SendTest } from './send-test.js';
import { Snippets } from './snippets.js';
import { Verification } from './verification.js';
import { useEndpoint, type OfEndpoint } from './with-endpoint.js';

/** Whether its receiver needs a signing secret, which is shown only once. */
export function needsSecret(webhook: OfEndpoint['webhook']): boolean {
  return webhook.signature === 'hmac' && kindOf(webhook) !== 'pull';
}

/** What to do with an endpoint that was just added. Its secret shows even if nothing else can be loaded. */
export function FirstSteps({ id }: { id: string }): ReactNode {
  const secret = useUnsavedSecrets().find((secret) => secret.id === id);
  const query = useEndpoint(id);
  const webhook = query.data?.data;
  if (!secret && webhook && needsSecret(webhook)) return <Navigate to={to.endpoint(id)} replace />;
  return (
    <Page title="Endpoint added" about={webhook ? outlookOf(webhook) : secret?.subject} isNarrow>
      {secret && (
        <Section title="1. Keep the signing secret">
          <NewSecret secret={secret} />
        </Section>
      )}
      <Loaded query={query}>{({ data }) => <Steps webhook={data} />}</Loaded>
      <Group>
        {secret && <Button onClick={() => forgetSecret(id)}>I have saved the secret</Button>}
        <Button component={Link} to={to.endpoint(id)} variant={secret ? 'default' : 'filled'}>
          Go to the endpoint
        </Button>
      </Group>
    </Page>
  );
}

function outlookOf(webhook: OfEndpoint['webhook']): string {
  if (kindOf(webhook) === 'pull') return 'From now on, its events wait until you fetch them.';
  return `${webhook.url} gets events ${webhook.verified ? 'from now on' : 'once it is verified'}.`;
}

function Steps({ webhook }: OfEndpoint): ReactNode {
  const kind = kindOf(webhook);
  return (
    <>
      {kind === 'pull' ? (
        <>
          <Section title="1. Make a pull key">
            <PullKeys webhook={webhook} />
          </Section>
          <Section title="2. Fetch and acknowledge">
            <PullGuide webhook={webhook} />
          </Section>
        </>
      ) : (
        <>
          {webhook.public_key && (
            <Section
              title="1. Copy the public key"
              about="It is no secret, and stays in the endpoint's settings."
            >
              <Code title="Public key" text={webhook.public_key} />
            </Section>
          )}
          <Section
            title={`2. Verify each ${kind === 'url' ? 'request' : 'message'}`}
            about="The signature proves that it came from us, unchanged."
          >
            <Snippets signature={webhook.signature} kind={kind} />
          </Section>
        </>
      )}
      <Section title="3. Send a test">
        <Verification webhook={webhook} />
        <Card>
          <SendTest webhook={webhook} />
        </Card>
      </Section>
    </>
  );
}
