import { Checkbox, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { faultIn } from '../../api/problems.js';
import { SettingsForm } from '../../parts/settings-form.js';
import { useEndpointEdit } from './use-endpoint-edit.js';
import type { OfEndpoint } from './with-endpoint.js';

const FIRST_BATCH = { max_events: '100', max_wait: '1' };

/** What an endpoint with a URL can change about its requests. */
export function RequestForm({ webhook }: OfEndpoint): ReactNode {
  const edit = useEndpointEdit(webhook, {
    valuesOf: ({ batch, format }) => ({
      batch: batch && { max_events: String(batch.max_events), max_wait: String(batch.max_wait) },
      charset: Boolean(format?.charset),
    }),
    bodyOf: ({ batch, charset }, { format }) => ({
      batch: batch && { max_events: Number(batch.max_events), max_wait: Number(batch.max_wait) },
      format: charset === undefined ? undefined : { ...format, charset: charset ? 'utf-8' : null },
    }),
  });
  const { values, opened, set } = edit;
  const { batch } = values;
  const { error } = edit.save;
  const number = (name: keyof typeof FIRST_BATCH, label: string): ReactNode =>
    batch && (
      <TextInput
        type="number"
        step="any"
        label={label}
        required
        value={batch[name]}
        onChange={({ target }) => set({ batch: { ...batch, [name]: target.value } })}
        error={faultIn(error, `batch.${name}`)}
      />
    );
  return (
    <SettingsForm edit={edit}>
      <Checkbox
        label="Send events in batches"
        description="Each body is then a JSON array of events, even of one, so change your server first. A batch that it rejects is halved until the event at fault is alone."
        checked={batch !== null}
        onChange={({ target }) => set({ batch: target.checked ? (opened.batch ?? FIRST_BATCH) : null })}
      />
      {batch && (
        <div className="columns tight">
          {number('max_events', 'Most events in a batch')}
          {number('max_wait', 'Longest wait, in seconds')}
        </div>
      )}
      <Checkbox
        label="Name the charset"
        description="Sends Content-Type: application/json; charset=utf-8, for a server that misreads text without it."
        checked={values.charset}
        onChange={({ target }) => set({ charset: target.checked })}
      />
    </SettingsForm>
  );
}
