import { Button, Group, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { api } from '../../api/client.js';
import { useChange } from '../../api/queries.js';
import { Form } from '../../parts/form.js';
import { to } from '../../parts/links.js';
import { NewSecret } from '../../parts/new-secret.js';
import { Failure } from '../../parts/notice.js';
import { Card, Page, Section } from '../../parts/page.js';
import { useFields } from '../../parts/use-fields.js';
import { useTerms } from '../../parts/use-terms.js';
import { useSession } from '../../session/session.js';
import { EventPicker } from './event-picker.js';
import { SendTest } from './send-test.js';
import { Snippets } from './snippets.js';
import { BACK_TO_ENDPOINTS } from './with-endpoint.js';

export default function NewEndpoint(): ReactNode {
  const session = useSession();
  const [terms] = useTerms(['tenant']);
  const { values, set, bind } = useFields({
    tenant: session.tenant ?? terms.tenant ?? session.default_tenant ?? '',
    url: '',
    description: '',
    events: ['*'],
  });
  const create = useChange(() =>
    api().post('/api/webhooks', { body: { ...values, tenant: values.tenant.trim() } }),
  );
  const { error } = create;
  if (create.data) return <FirstSteps {...create.data.data} />;
  return (
    <Page title="Add an endpoint" back={BACK_TO_ENDPOINTS} isNarrow>
      <Card>
        <Form onSubmit={() => create.mutate()}>
          {session.isOperator && <TextInput label="Tenant" required {...bind('tenant', error)} />}
          <TextInput
            label="URL"
            required
            placeholder="https://example.com/webhooks"
            inputMode="url"
            {...bind('url', error)}
          />
          <TextInput label="Description" {...bind('description', error)} />
          <EventPicker
            value={values.events}
            onChange={(events) => set({ events })}
            error={bind('events', error).error}
          />
          <Failure error={error} besides={Object.keys(values)} />
          <Group>
            <Button type="submit" loading={create.isPending}>
              Add endpoint
            </Button>
          </Group>
        </Form>
      </Card>
    </Page>
  );
}

function FirstSteps({ id, url, secret }: { id: string; url: string; secret: string }): ReactNode {
  return (
    <Page title="Endpoint added" about={`${url} gets events from now on.`} isNarrow>
      <Section title="1. Keep the signing secret">
        <NewSecret secret={secret} />
      </Section>
      <Section title="2. Verify each request" about="The signature proves that it came from us, unchanged.">
        <Snippets />
      </Section>
      <Section title="3. Send a test">
        <Card>
          <SendTest webhookId={id} />
        </Card>
      </Section>
      <Group>
        <Button component={Link} to={to.endpoint(id)} variant="default">
          Go to the endpoint
        </Button>
      </Group>
    </Page>
  );
}
