import { Checkbox, NativeSelect, Text, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { api } from '../../api/client.js';
import { FormDialog, type Closable } from '../../parts/form.js';
import { SecretDialog, useNewSecret } from '../../parts/new-secret.js';
import { useFields } from '../../parts/use-fields.js';

const LIFETIMES = [
  { value: '3600', label: 'An hour' },
  { value: '86400', label: 'A day' },
];

export function PortalLink({ tenant, onClose }: Closable & { tenant: string }): ReactNode {
  const { values, set, bind } = useFields({ expires_in: '3600', user: '', read_only: false });
  const make = useNewSecret(async () => {
    const body = { ...values, expires_in: Number(values.expires_in), user: values.user.trim() || undefined };
    const { data } = await api().post('/api/tenants/{tenant}/portal-tokens', { path: { tenant }, body });
    return { id: data.id, title: 'Link', subject: tenant, text: data.url };
  });
  if (make.data) return <SecretDialog title="Portal link" secret={make.data} onClose={onClose} />;
  return (
    <FormDialog title="Portal link" verb="Make the link" change={make} onClose={onClose}>
      <Text>
        Whoever has the link can {values.read_only ? 'see' : 'manage'} this tenant’s endpoints and read its
        events.
      </Text>
      <NativeSelect label="It works for" data={LIFETIMES} {...bind('expires_in', make.error)} />
      <TextInput
        label="Person"
        description="Optional. The audit log names them for what is done with the link."
        {...bind('user', make.error)}
      />
      <Checkbox
        label="Read-only"
        checked={values.read_only}
        onChange={({ target }) => set({ read_only: target.checked })}
      />
    </FormDialog>
  );
}
