import type { BodyOf, Schemas } from '@hookline/sdk';
import { TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { api } from '../../api/client.js';
import { useChange } from '../../api/queries.js';
import { FormDialog, type Closable } from '../../parts/form.js';
import { useEdit } from '../../parts/use-edit.js';
import { numberOrNull, textOrNull, useFields, type Fields } from '../../parts/use-fields.js';
import { VersionField } from '../versions/version-field.js';

type Values = Record<'name' | 'endpoint_limit' | 'api_version', string>;

function bodyOf({
  name,
  endpoint_limit,
  api_version,
}: Partial<Values>): BodyOf<'patch', '/api/tenants/{tenant}'> {
  return {
    name: textOrNull(name),
    endpoint_limit: numberOrNull(endpoint_limit),
    api_version: textOrNull(api_version),
  };
}

/** Edits `tenant`, or adds one. */
export function TenantDialog({ tenant, onClose }: Closable & { tenant?: Schemas['Tenant'] }): ReactNode {
  return tenant ? <EditTenant tenant={tenant} onClose={onClose} /> : <AddTenant onClose={onClose} />;
}

function AddTenant({ onClose }: Closable): ReactNode {
  const { values, bind } = useFields({ id: '', name: '', endpoint_limit: '', api_version: '' });
  const add = useChange(
    () => api().post('/api/tenants', { body: { ...bodyOf(values), id: values.id.trim() } }),
    onClose,
  );
  return (
    <FormDialog title="Add a tenant" verb="Save" change={add} onClose={onClose}>
      <TextInput
        label="Id"
        description="As its events name it."
        required
        data-autofocus
        {...bind('id', add.error)}
      />
      <TenantFields bind={bind} error={add.error} />
    </FormDialog>
  );
}

function EditTenant({ tenant, onClose }: Closable & { tenant: Schemas['Tenant'] }): ReactNode {
  const path = { tenant: tenant.id };
  const { bind, save } = useEdit(tenant, {
    valuesOf: ({ name, endpoint_limit, api_version }) => ({
      api_version: api_version ?? '',
      name: name ?? '',
      endpoint_limit: String(endpoint_limit ?? ''),
    }),
    read: () => api().get('/api/tenants/{tenant}', { path }),
    write: (changes, { etag }) =>
      api().patch('/api/tenants/{tenant}', { path, body: bodyOf(changes), ifMatch: etag }),
    onSaved: onClose,
  });
  return (
    <FormDialog title="Edit the tenant" verb="Save" change={save} onClose={onClose}>
      <TenantFields bind={bind} error={save.error} />
    </FormDialog>
  );
}

function TenantFields({ bind, error }: Pick<Fields<Values>, 'bind'> & { error: Error | null }): ReactNode {
  return (
    <>
      <TextInput label="Name" description="Shown in its portal." data-autofocus {...bind('name', error)} />
      <TextInput
        type="number"
        label="Endpoint limit"
        placeholder="Default"
        {...bind('endpoint_limit', error)}
      />
      <VersionField description="Its new endpoints take it." none="None" {...bind('api_version', error)} />
    </>
  );
}
