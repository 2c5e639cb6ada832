import { Checkbox, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { SettingsForm } from '../../parts/settings-form.js';
import { numberOrNull } from '../../parts/use-fields.js';
import { useDeliveryOptions } from '../destinations/delivery-options.js';
import { kindOf } from '../destinations/target.js';
import { useEndpointEdit } from './use-endpoint-edit.js';
import type { OfEndpoint } from './with-endpoint.js';

const RETRY_REJECTED = {
  url: { label: 'Retry 4xx answers', description: 'Otherwise most of them make a delivery dead at once.' },
  service: {
    label: 'Retry rejected events',
    description: 'Otherwise one that the service rejects, as for its size, is dead at once.',
  },
};

/** Takes "5 s, 5m 1h" too. A blank field is null, for the default. */
function scheduleIn(typed: string | undefined): string[] | null | undefined {
  if (typed === undefined) return undefined;
  const steps = typed
    .replace(/(\d)\s+(?=[a-z])/g, '$1')
    .split(/[\s,]+/)
    .filter(Boolean);
  return steps.length > 0 ? steps : null;
}

export function FlowForm({ webhook }: OfEndpoint): ReactNode {
  const edit = useEndpointEdit(webhook, {
    valuesOf: ({ max_concurrency, rate_limit, timeout, ordered, retry_client_errors, retry_schedule }) => ({
      max_concurrency: String(max_concurrency),
      rate_limit: String(rate_limit ?? ''),
      timeout: String(timeout ?? ''),
      ordered,
      retry_client_errors,
      retry_schedule: retry_schedule?.join(', ') ?? '',
    }),
    bodyOf: (changes) => ({
      ...changes,
      max_concurrency: numberOrNull(changes.max_concurrency) ?? undefined,
      rate_limit: numberOrNull(changes.rate_limit),
      timeout: numberOrNull(changes.timeout),
      retry_schedule: scheduleIn(changes.retry_schedule),
    }),
  });
  const { values, set, bind } = edit;
  const { error } = edit.save;
  const kind = kindOf(webhook);
  const limits = useDeliveryOptions().data?.data.retry_schedule;
  return (
    <SettingsForm edit={edit}>
      <div className="columns tight">
        {kind !== 'pull' && (
          <>
            <TextInput type="number" label="Requests at once" required {...bind('max_concurrency', error)} />
            <TextInput
              type="number"
              label="Requests a second"
              placeholder="No limit"
              {...bind('rate_limit', error)}
            />
          </>
        )}
        <TextInput
          type="number"
          step="any"
          label={kind === 'pull' ? 'Timeout to acknowledge, in seconds' : 'Timeout, in seconds'}
          placeholder="Default"
          {...bind('timeout', error)}
        />
      </div>
      <TextInput
        label="Retry schedule"
        description={
          'The wait before each retry, such as 5s, 5m, 1h. ' +
          (limits
            ? `At most ${limits.max_steps} steps, none under ${limits.min_step}, and ${limits.max_total} in all.`
            : '')
        }
        placeholder={limits?.default.join(', ')}
        autoCapitalize="off"
        spellCheck={false}
        {...bind('retry_schedule', error)}
      />
      <Checkbox
        label="Keep order"
        description="Events about the same thing arrive one at a time. One that fails holds up those behind it."
        checked={values.ordered}
        onChange={({ target }) => set({ ordered: target.checked })}
      />
      {kind !== 'pull' && (
        <Checkbox
          {...RETRY_REJECTED[kind]}
          checked={values.retry_client_errors}
          onChange={({ target }) => set({ retry_client_errors: target.checked })}
        />
      )}
    </SettingsForm>
  );
}
