import { Button, Group, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { Navigate } from 'react-router';
import { api } from '../../api/client.js';
import { Form } from '../../parts/form.js';
import { useNewSecret } from '../../parts/new-secret.js';
import { Failure } from '../../parts/notice.js';
import { Card, Page } from '../../parts/page.js';
import { useFields } from '../../parts/use-fields.js';
import { useTerms } from '../../parts/use-terms.js';
import { useSession } from '../../session/session.js';
import { TargetFields, useTargetNames } from '../destinations/target-fields.js';
import { destinationBody, kindOf, type Destination } from '../destinations/target.js';
import { useTenantField } from '../tenants/tenant-field.js';
import { AuthFields, NO_AUTH, authBody } from './auth-fields.js';
import { ChannelsField, channelsIn } from './channels-field.js';
import { EventPicker } from './event-picker.js';
import { FirstSteps, needsSecret } from './first-steps.js';
import { signingSecretOf } from './rotation.js';
import { SignatureField, type Signature } from './signature-field.js';
import { BACK_TO_ENDPOINTS } from './with-endpoint.js';

const FIRST_SIGNATURE: Signature = 'hmac';

export default function NewEndpoint(): ReactNode {
  const session = useSession();
  const [terms, changeTerms] = useTerms(['tenant', 'added']);
  const { values, set, bind } = useFields({
    tenant: session.tenant ?? terms.tenant ?? session.default_tenant ?? '',
    url: '',
    destination: null as Destination | null,
    auth: NO_AUTH,
    signature: FIRST_SIGNATURE,
    description: '',
    events: ['*'],
    channels: '',
  });
  const owner = useTenantField(values.tenant);
  const names = useTargetNames(values);
  const kind = kindOf(values);
  const create = useNewSecret(async () => {
    await owner.check();
    const { tenant, url, destination, auth, signature, channels, ...rest } = values;
    const body = {
      ...rest,
      ...(destination ? { destination: destinationBody(destination) } : { url, auth: authBody(auth) }),
      tenant: tenant.trim(),
      signature: kind === 'pull' ? undefined : signature,
      channels: channelsIn(channels),
    };
    const { data } = await api().post('/api/webhooks', { body });
    return needsSecret(data) ? signingSecretOf(data) : { id: data.id };
  });
  const { error } = create;
  if (!session.mayChange) return <Navigate to={BACK_TO_ENDPOINTS.to} replace />;
  if (terms.added) return <FirstSteps id={terms.added} />;
  // With the id in the address, Back and a reload return to the secret.
  const submit = (): void => create.mutate(undefined, { onSuccess: ({ id }) => changeTerms({ added: id }) });
  return (
    <Page title="Add an endpoint" back={BACK_TO_ENDPOINTS} isNarrow>
      <Card>
        <Form onSubmit={submit}>
          {owner.field({ required: true, ...bind('tenant', error) })}
          <TargetFields tenant={values.tenant} value={values} onChange={set} error={error} />
          <TextInput label="Description" {...bind('description', error)} />
          <EventPicker
            value={values.events}
            onChange={(events) => set({ events })}
            error={bind('events', error).error}
          />
          <ChannelsField {...bind('channels', error)} />
          {kind === 'url' && (
            <AuthFields value={values.auth} onChange={(auth) => set({ auth })} error={error} />
          )}
          {kind !== 'pull' && (
            <SignatureField value={values.signature} onChange={(signature) => set({ signature })} />
          )}
          <Failure error={error} names={names} />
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
