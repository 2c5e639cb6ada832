import type { BodyOf, Schemas } from '@hookline/sdk';
import { TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { api } from '../../api/client.js';
import { useChange } from '../../api/queries.js';
import { FormDialog, type Closable } from '../../parts/form.js';
import { useEdit } from '../../parts/use-edit.js';
import { numberOrNull, textOrNull, useFields, type Fields } from '../../parts/use-fields.js';
import { VersionField } from '../versions/version-field.js';

const EMPTY = {
  name: '',
  endpoint_limit: '',
  api_version: '',
  retention: '',
  publish_rate_limit: '',
  delivery_rate_limit: '',
};
type Values = typeof EMPTY;

function bodyOf(values: Partial<Values>): BodyOf<'patch', '/api/tenants/{tenant}'> {
  return {
    name: textOrNull(values.name),
    endpoint_limit: numberOrNull(values.endpoint_limit),
    api_version: textOrNull(values.api_version),
    retention: textOrNull(values.retention),
    publish_rate_limit: numberOrNull(values.publish_rate_limit),
    delivery_rate_limit: numberOrNull(values.delivery_rate_limit),
  };
}

function valuesOf(tenant: Schemas['Tenant']): Values {
  return {
    name: tenant.name ?? '',
    endpoint_limit: String(tenant.endpoint_limit ?? ''),
    api_version: tenant.api_version ?? '',
    retention: tenant.retention ?? '',
    publish_rate_limit: String(tenant.publish_rate_limit ?? ''),
    delivery_rate_limit: String(tenant.delivery_rate_limit ?? ''),
  };
}

/** Edits `tenant`, or adds one. */
export function TenantDialog({ tenant, onClose }: Closable & { tenant?: Schemas['Tenant'] }): ReactNode {
  return tenant ? <EditTenant tenant={tenant} onClose={onClose} /> : <AddTenant onClose={onClose} />;
}

function AddTenant({ onClose }: Closable): ReactNode {
  const { values, bind } = useFields({ id: '', ...EMPTY });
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
    valuesOf,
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
      <TextInput
        label="Retention"
        description="Such as 7d or 12h, where m is minutes. Older finished events are erased at once, for good."
        placeholder="Default"
        {...bind('retention', error)}
      />
      <TextInput
        type="number"
        label="Publish rate limit"
        description="Events a second over HTTP."
        placeholder="None"
        {...bind('publish_rate_limit', error)}
      />
      <TextInput
        type="number"
        label="Delivery rate limit"
        description="Deliveries a second, across its endpoints."
        placeholder="None"
        {...bind('delivery_rate_limit', error)}
      />
    </>
  );
}
