import { Checkbox, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { useChange } from '../../api/queries.js';
import { SettingsForm } from '../../parts/settings-form.js';
import { numberOrNull, useFields } from '../../parts/use-fields.js';
import { changeEndpoint } from './condition.js';
import type { OfEndpoint } from './with-endpoint.js';

export function FlowForm({ webhook }: OfEndpoint): ReactNode {
  const { values, set, bind } = useFields({
    max_concurrency: String(webhook.max_concurrency),
    rate_limit: String(webhook.rate_limit ?? ''),
    timeout: String(webhook.timeout ?? ''),
    ordered: webhook.ordered,
    retry_client_errors: webhook.retry_client_errors,
  });
  const save = useChange(() =>
    changeEndpoint(webhook.id, {
      ...values,
      max_concurrency: Number(values.max_concurrency),
      rate_limit: numberOrNull(values.rate_limit),
      timeout: numberOrNull(values.timeout),
    }),
  );
  const { error } = save;
  return (
    <SettingsForm change={save} values={values}>
      <div className="columns tight">
        <TextInput type="number" label="Requests at once" required {...bind('max_concurrency', error)} />
        <TextInput
          type="number"
          label="Requests a second"
          placeholder="No limit"
          {...bind('rate_limit', error)}
        />
        <TextInput
          type="number"
          step="any"
          label="Timeout, in seconds"
          placeholder="Default"
          {...bind('timeout', error)}
        />
      </div>
      <Checkbox
        label="Keep order"
        description="Events about the same thing arrive one at a time. One that fails holds up those behind it."
        checked={values.ordered}
        onChange={({ target }) => set({ ordered: target.checked })}
      />
      <Checkbox
        label="Retry 4xx answers"
        description="Otherwise most of them make a delivery dead at once."
        checked={values.retry_client_errors}
        onChange={({ target }) => set({ retry_client_errors: target.checked })}
      />
    </SettingsForm>
  );
}
