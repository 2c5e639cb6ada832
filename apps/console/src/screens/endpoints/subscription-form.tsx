import { Textarea } from '@mantine/core';
import type { ReactNode } from 'react';
import { bodyWithJson } from '../../api/client.js';
import { SettingsForm } from '../../parts/settings-form.js';
import { ChannelsField, channelsIn } from './channels-field.js';
import { EventPicker } from './event-picker.js';
import { usePreview } from './preview.js';
import { useEndpointEdit } from './use-endpoint-edit.js';
import type { OfEndpoint } from './with-endpoint.js';

export function SubscriptionForm({ webhook }: OfEndpoint): ReactNode {
  const edit = useEndpointEdit(webhook, {
    valuesOf: ({ events, channels, filter }) => ({
      events,
      channels: channels?.join(', ') ?? '',
      filter: filter ? JSON.stringify(filter, null, 2) : '',
    }),
    bodyOf: ({ events, channels, filter }) =>
      bodyWithJson(
        { events, channels: channels === undefined ? undefined : channelsIn(channels) },
        filter === undefined ? {} : { filter },
      ),
  });
  const { values, set, bind } = edit;
  const { faults, panel } = usePreview(webhook.tenant, values, webhook.api_version);

  return (
    <SettingsForm edit={edit}>
      <EventPicker value={values.events} onChange={(events) => set({ events })} error={faults.events} />
      <ChannelsField {...bind('channels', null)} error={faults.channels} />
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
      {panel}
    </SettingsForm>
  );
}
