import { NativeSelect, TextInput, type TextInputProps } from '@mantine/core';
import { useId, type ReactNode } from 'react';
import { api } from '../../api/client.js';
import { faultIn } from '../../api/problems.js';
import { useRead } from '../../api/queries.js';
import { FormDialog, type Closable } from '../../parts/form.js';
import { SecretDialog, useNewSecret } from '../../parts/new-secret.js';
import { TimeField } from '../../parts/time-field.js';
import { useFields } from '../../parts/use-fields.js';
import { PULL_ADDRESS } from '../../text/format.js';
import { useTenantField } from '../tenants/tenant-field.js';

const ROLES = [
  { value: 'publish', label: 'Publish: only send events' },
  { value: 'pull', label: "Pull: only fetch one endpoint's events" },
  { value: 'support', label: 'Support: see all but payloads, and retry' },
  { value: 'read', label: 'Read: see all, even payloads' },
  { value: 'admin', label: 'Admin: do everything' },
] as const;

export function KeyDialog({ tenant = '', onClose }: Closable & { tenant?: string }): ReactNode {
  const { values, set, bind } = useFields<
    Record<'name' | 'tenant' | 'webhook_id' | 'expires_at', string> & {
      role: (typeof ROLES)[number]['value'];
    }
  >({
    name: '',
    role: 'publish',
    tenant,
    webhook_id: '',
    expires_at: '',
  });
  const owner = useTenantField(values.tenant);
  // A pull key belongs to its endpoint's tenant.
  const isPull = values.role === 'pull';
  const make = useNewSecret(async () => {
    if (!isPull) await owner.check();
    const optional = {
      tenant: (!isPull && values.tenant.trim()) || undefined,
      webhook_id: isPull ? values.webhook_id.trim() : undefined,
      expires_at: values.expires_at || undefined,
    };
    const { data } = await api().post('/api/keys', { body: { ...values, ...optional } });
    return { id: data.id, title: 'API key', subject: data.name, text: data.key };
  });
  const { error } = make;
  if (make.data) return <SecretDialog title="Your new key" secret={make.data} onClose={onClose} />;
  return (
    <FormDialog title="Make a key" verb="Make the key" change={make} onClose={onClose}>
      <TextInput
        label="Name"
        description="Shown in the audit log."
        required
        data-autofocus
        {...bind('name', error)}
      />
      <NativeSelect label="Role" data={ROLES} {...bind('role', error)} />
      {isPull ? (
        <PullEndpointInput tenant={tenant} {...bind('webhook_id', error)} />
      ) : (
        owner.field({ placeholder: 'All tenants', ...bind('tenant', error) })
      )}
      <TimeField
        label="Expires"
        description="Never, if left empty."
        value={values.expires_at}
        onChange={(expires_at) => set({ expires_at })}
        error={faultIn(error, 'expires_at')}
      />
    </FormDialog>
  );
}

/** Suggests the newest pull endpoints, and takes the id of any. */
function PullEndpointInput({ tenant, ...input }: TextInputProps & { tenant: string }): ReactNode {
  const list = useId();
  const endpoints = useRead('/api/webhooks', {
    query: { url: PULL_ADDRESS, tenant: tenant || undefined, limit: 100 },
  });
  return (
    <>
      <TextInput label="Endpoint id" required list={list} autoComplete="off" {...input} />
      <datalist id={list}>
        {endpoints.data?.data.map(({ id, tenant, description }) => (
          <option key={id} value={id} label={[tenant, description].filter(Boolean).join(' · ')} />
        ))}
      </datalist>
    </>
  );
}
