import { Textarea } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api, bodyWithJson, faultOfJson } from '../../api/client.js';
import { faultIn } from '../../api/problems.js';
import { SettingsForm } from '../../parts/settings-form.js';
import { EventPicker } from './event-picker.js';
import { Preview } from './preview.js';
import { useEndpointEdit } from './use-endpoint-edit.js';
import type { OfEndpoint } from './with-endpoint.js';

export function SubscriptionForm({ webhook }: OfEndpoint): ReactNode {
  const { tenant } = webhook;
  const edit = useEndpointEdit(webhook, {
    valuesOf: ({ events, filter }) => ({ events, filter: filter ? JSON.stringify(filter, null, 2) : '' }),
    bodyOf: ({ events, filter }) => bodyWithJson({ events }, filter === undefined ? {} : { filter }),
  });
  const { values, set, bind } = edit;
  const [draft] = useDebouncedValue(values, 300);
  const syntaxFault = faultOfJson(draft.filter);
  const preview = useQuery({
    queryKey: ['preview', tenant, draft],
    queryFn: async ({ signal }) => {
      const body = bodyWithJson({ tenant, events: draft.events }, { filter: draft.filter });
      return (await api().post('/api/webhook-preview', { body, signal })).data;
    },
    enabled: !syntaxFault,
    placeholderData: keepPreviousData,
  });
  const faults = {
    events: faultIn(preview.error, 'events'),
    filter: syntaxFault ?? faultIn(preview.error, 'filter'),
  };

  return (
    <SettingsForm edit={edit}>
      <EventPicker value={values.events} onChange={(events) => set({ events })} error={faults.events} />
      <Textarea
        label="Filter"
        description="Optional conditions on the event. Operators: $eq $ne $gt $gte $lt $lte $in $nin $all $exists $size $startsWith $not $elemMatch $and $or $nor."
        placeholder='{"data.currency": "EUR", "data.total": {"$gte": 1000}}'
        classNames={{ input: 'mono' }}
        rows={6}
        resize="vertical"
        spellCheck={false}
        {...bind('filter', null)}
        error={faults.filter}
      />
      {!faults.events && !faults.filter && <Preview query={preview} />}
    </SettingsForm>
  );
}
