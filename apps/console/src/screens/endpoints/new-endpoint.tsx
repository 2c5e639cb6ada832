import { Button, Group, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link, Navigate } from 'react-router';
import { api } from '../../api/client.js';
import { Form } from '../../parts/form.js';
import { to } from '../../parts/links.js';
import { NewSecret, useNewSecret } from '../../parts/new-secret.js';
import { Failure } from '../../parts/notice.js';
import { Card, Page, Section } from '../../parts/page.js';
import { useFields } from '../../parts/use-fields.js';
import { useTerms } from '../../parts/use-terms.js';
import { useSession } from '../../session/session.js';
import { forgetSecret, useUnsavedSecrets, type Secret } from '../../session/unsaved-secrets.js';
import { useTenantField } from '../tenants/tenant-field.js';
import { ChannelsField, channelsIn } from './channels-field.js';
import { EventPicker } from './event-picker.js';
import { signingSecretOf } from './rotation.js';
import { SendTest } from './send-test.js';
import { Snippets } from './snippets.js';
import { BACK_TO_ENDPOINTS } from './with-endpoint.js';

export default function NewEndpoint(): ReactNode {
  const session = useSession();
  const [terms, changeTerms] = useTerms(['tenant', 'added']);
  const added = useUnsavedSecrets().find(({ id }) => id === terms.added);
  const { values, set, bind } = useFields({
    tenant: session.tenant ?? terms.tenant ?? session.default_tenant ?? '',
    url: '',
    description: '',
    events: ['*'],
    channels: '',
  });
  const owner = useTenantField(values.tenant);
  const create = useNewSecret(async () => {
    await owner.check();
    const body = { ...values, tenant: values.tenant.trim(), channels: channelsIn(values.channels) };
    const { data } = await api().post('/api/webhooks', { body });
    return signingSecretOf(data);
  });
  const { error } = create;
  if (added) return <FirstSteps secret={added} />;
  if (terms.added) return <Navigate to={to.endpoint(terms.added)} replace />;
  // With the id in the address, Back and a reload return to the secret.
  const submit = (): void => create.mutate(undefined, { onSuccess: ({ id }) => changeTerms({ added: id }) });
  return (
    <Page title="Add an endpoint" back={BACK_TO_ENDPOINTS} isNarrow>
      <Card>
        <Form onSubmit={submit}>
          {owner.field({ required: true, ...bind('tenant', error) })}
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
          <ChannelsField {...bind('channels', error)} />
          <Failure error={error} />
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

function FirstSteps({ secret }: { secret: Secret }): ReactNode {
  const { id, subject: url } = secret;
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
        <Button onClick={() => forgetSecret(id)}>I have saved the secret</Button>
        <Button component={Link} to={to.endpoint(id)} variant="default">
          Go to the endpoint
        </Button>
      </Group>
    </Page>
  );
}
