import { NativeSelect, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { api } from '../../api/client.js';
import { FormDialog, type Closable } from '../../parts/form.js';
import { SecretDialog, useNewSecret } from '../../parts/new-secret.js';
import { useFields } from '../../parts/use-fields.js';
import { LOCAL_INPUT, timeOfLocalInput } from '../../text/format.js';

const ROLES = [
  { value: 'publish', label: 'Publish: send events, and nothing else' },
  { value: 'read', label: 'Read: see everything, payloads included' },
  { value: 'admin', label: 'Admin: do everything' },
] as const;

export function KeyDialog({ tenant = '', onClose }: Closable & { tenant?: string }): ReactNode {
  const { values, bind } = useFields<
    Record<'name' | 'tenant' | 'expires_at', string> & { role: (typeof ROLES)[number]['value'] }
  >({
    name: '',
    role: 'publish',
    tenant,
    expires_at: '',
  });
  const make = useNewSecret(async () => {
    const optional = {
      tenant: values.tenant.trim() || undefined,
      expires_at: timeOfLocalInput(values.expires_at),
    };
    const { data } = await api().post('/api/keys', { body: { ...values, ...optional } });
    return { id: data.id, title: 'API key', subject: data.name, text: data.key };
  });
  const { error } = make;
  if (make.data) return <SecretDialog title="Your new key" secret={make.data} onClose={onClose} />;
  return (
    <FormDialog
      title="Make a key"
      verb="Make the key"
      change={make}
      fields={Object.keys(values)}
      onClose={onClose}
    >
      <TextInput
        label="Name"
        description="Shown in the audit log."
        required
        data-autofocus
        {...bind('name', error)}
      />
      <NativeSelect label="Role" data={ROLES} {...bind('role', error)} />
      <TextInput label="Tenant" placeholder="All tenants" {...bind('tenant', error)} />
      <TextInput
        {...LOCAL_INPUT}
        label="Expires"
        description="Never, if left empty."
        {...bind('expires_at', error)}
      />
    </FormDialog>
  );
}
