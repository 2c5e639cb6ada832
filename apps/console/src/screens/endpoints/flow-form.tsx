import { Checkbox, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { SettingsForm } from '../../parts/settings-form.js';
import { numberOrNull } from '../../parts/use-fields.js';
import { useEndpointEdit } from './use-endpoint-edit.js';
import type { OfEndpoint } from './with-endpoint.js';

export function FlowForm({ webhook }: OfEndpoint): ReactNode {
  const edit = useEndpointEdit(webhook, {
    valuesOf: ({ max_concurrency, rate_limit, timeout, ordered, retry_client_errors }) => ({
      max_concurrency: String(max_concurrency),
      rate_limit: String(rate_limit ?? ''),
      timeout: String(timeout ?? ''),
      ordered,
      retry_client_errors,
    }),
    bodyOf: (changes) => ({
      ...changes,
      max_concurrency: numberOrNull(changes.max_concurrency) ?? undefined,
      rate_limit: numberOrNull(changes.rate_limit),
      timeout: numberOrNull(changes.timeout),
    }),
  });
  const { values, set, bind } = edit;
  const { error } = edit.save;
  return (
    <SettingsForm edit={edit}>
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
