import type { Schemas } from '@hookline/sdk';
import { TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { api } from '../../api/client.js';
import { useChange } from '../../api/queries.js';
import { FormDialog, type Closable } from '../../parts/form.js';
import { numberOrNull, useFields } from '../../parts/use-fields.js';

/** Edits `tenant`, or adds one. */
export function TenantDialog({ tenant, onClose }: Closable & { tenant?: Schemas['Tenant'] }): ReactNode {
  const { values, bind } = useFields({
    id: '',
    name: tenant?.name ?? '',
    endpoint_limit: String(tenant?.endpoint_limit ?? ''),
  });
  const save = useChange(() => {
    const body = { name: values.name.trim() || null, endpoint_limit: numberOrNull(values.endpoint_limit) };
    return tenant
      ? api().patch('/api/tenants/{tenant}', { path: { tenant: tenant.id }, body })
      : api().post('/api/tenants', { body: { ...body, id: values.id.trim() } });
  }, onClose);
  const { error } = save;
  return (
    <FormDialog
      title={tenant ? 'Edit the tenant' : 'Add a tenant'}
      verb="Save"
      change={save}
      fields={Object.keys(values)}
      onClose={onClose}
    >
      {!tenant && (
        <TextInput
          label="Id"
          description="As its events name it."
          required
          data-autofocus
          {...bind('id', error)}
        />
      )}
      <TextInput label="Name" description="Shown in its portal." {...bind('name', error)} />
      <TextInput
        type="number"
        label="Endpoint limit"
        placeholder="Default"
        {...bind('endpoint_limit', error)}
      />
    </FormDialog>
  );
}
