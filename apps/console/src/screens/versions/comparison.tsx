import type { Schemas } from '@hookline/sdk';
import { NativeSelect, Stack, Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { api } from '../../api/client.js';
import { useRead } from '../../api/queries.js';
import { Code } from '../../parts/code.js';
import { Loaded } from '../../parts/loaded.js';
import { Notice } from '../../parts/notice.js';
import { counted } from '../../text/format.js';
import { typesToSearch } from '../endpoints/preview.js';
import type { OfEndpoint } from '../endpoints/with-endpoint.js';

/** Later than any event, so that one stays as it was published. */
const NO_VERSION = '9999-12-31';

type Move = OfEndpoint & { version: string | null };

/** What an endpoint's recent events would be in another version, and whether its filter would still pass the same. */
export function Comparison({ webhook, version }: Move): ReactNode {
  const { tenant, events, channels, filter, api_version: pinned } = webhook;
  const recent = useQuery({
    queryKey: ['move', tenant, events, channels, filter, pinned, version],
    queryFn: async ({ signal }) => {
      const previewIn = async (api_version: string | null): Promise<Schemas['PreviewedEvent'][]> => {
        const body = {
          tenant,
          events,
          channels,
          filter,
          api_version,
          limit: 20,
          types: typesToSearch(events),
        };
        return (await api().post('/api/webhook-preview', { body, signal })).data;
      };
      const [before, after] = await Promise.all([previewIn(pinned), previewIn(version)]);
      const differing = before.filter((one) =>
        after.some(({ id, matches }) => id === one.id && matches !== one.matches),
      );
      return {
        subscribed: before.filter(({ reason }) => reason === null || reason === 'filter'),
        differing: differing.length,
      };
    },
  });
  const [picked, setPicked] = useState<string>();
  return (
    <Loaded query={recent}>
      {({ subscribed, differing }) => {
        const id = (subscribed.find((event) => event.id === picked) ?? subscribed[0])?.id;
        if (id === undefined) return <Text c="dimmed">No recent events were found to compare.</Text>;
        return (
          <>
            {differing > 0 && (
              <Notice
                tone="warn"
                title={`The filter decides otherwise for ${counted(differing, 'recent event')}.`}
              >
                It reads events in the endpoint’s version, so change it when you move.
              </Notice>
            )}
            <NativeSelect
              label="Compare on"
              data={subscribed.map((event) => ({ value: event.id, label: `${event.type} · ${event.id}` }))}
              value={id}
              onChange={({ target }) => setPicked(target.value)}
            />
            <ComparedEvent id={id} webhook={webhook} version={version} />
          </>
        );
      }}
    </Loaded>
  );
}

function ComparedEvent({ id, webhook, version }: Move & { id: string }): ReactNode {
  const query = {
    tenant: webhook.tenant,
    from: webhook.api_version ?? NO_VERSION,
    to: version ?? NO_VERSION,
  };
  const comparison = useRead('/api/events/{id}/compare', { path: { id }, query });
  return (
    <Loaded query={comparison}>
      {({ data: { from, to, changes } }) => (
        <Stack gap="xs">
          {changes && (
            <div>
              <Text fw={600} role="status">
                {changes.length === 0
                  ? 'Its data stays the same.'
                  : `${counted(changes.length, 'change')} to its data`}
              </Text>
              {changes.map(({ path, before, after }, index) => (
                <Text key={index} style={{ overflowWrap: 'anywhere' }}>
                  <span className="mono">{path}</span> {wordFor(before, after)}
                </Text>
              ))}
            </div>
          )}
          <div className="columns">
            <Side title="Now" side={from} />
            <Side title="After the move" side={to} />
          </div>
        </Stack>
      )}
    </Loaded>
  );
}

function wordFor(before: string | null, after: string | null): string {
  if (before === null) return 'is added';
  return after === null ? 'is removed' : 'is changed';
}

function Side({ title, side }: { title: string; side: Schemas['Comparison']['from'] }): ReactNode {
  if (side.payload !== null) return <Code title={title} text={side.payload} mayBeJson />;
  return (
    <Notice tone="bad" title={`${title}: it cannot be made`}>
      {side.error}
    </Notice>
  );
}
