import type { Schemas } from '@hookline/sdk';
import { Text, TextInput } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { api, bodyWithJson, faultOfJson } from '../../api/client.js';
import { faultIn } from '../../api/problems.js';
import { Code } from '../../parts/code.js';
import { Loaded } from '../../parts/loaded.js';
import { Status } from '../../parts/status.js';
import { Time } from '../../parts/time.js';
import { useSession } from '../../session/session.js';
import { counted } from '../../text/format.js';
import { channelsIn } from './channels-field.js';

type Previewed = Schemas['PreviewedEvent'];

const LEFT_OUT = { type: 'Other type', channel: 'Other channel', filter: 'Filtered out' };

/** The API searches for no more than this many. */
const MOST_TYPES = 20;

interface Draft {
  events: string[];
  channels: string;
  filter: string;
}

interface Preview {
  faults: Partial<Record<keyof Draft, string>>;
  panel: ReactNode;
}

/** A subscription's own types, if they are few enough to look for. */
export function typesToSearch(events: string[]): string[] | undefined {
  return !events.includes('*') && events.length > 0 && events.length <= MOST_TYPES ? events : undefined;
}

/**
 * Tries a subscription on the latest events of its own types, or of a type that the reader names. They are in the
 * tenant's version, unless another is given.
 */
export function usePreview(tenant: string, draft: Draft, api_version?: string | null): Preview {
  const { seesPayloads } = useSession();
  const [type, setType] = useState('');
  const [typed] = useDebouncedValue(type.trim(), 300);
  const [events] = useDebouncedValue(draft.events, 300);
  const [channels] = useDebouncedValue(draft.channels, 300);
  const [filter] = useDebouncedValue(draft.filter, 300);
  const types = typed ? [typed] : typesToSearch(events);
  const syntaxFault = faultOfJson(filter);
  const query = useQuery({
    queryKey: ['preview', tenant, events, channels, filter, types, api_version],
    queryFn: async ({ signal }) => {
      const body = bodyWithJson(
        { tenant, events, channels: channelsIn(channels), types, api_version },
        { filter },
      );
      return { types, tried: (await api().post('/api/webhook-preview', { body, signal })).data };
    },
    enabled: seesPayloads && !syntaxFault,
    placeholderData: keepPreviousData,
  });
  const faults = {
    events: faultIn(query.error, 'events'),
    channels: faultIn(query.error, 'channels'),
    filter: syntaxFault ?? faultIn(query.error, 'filter'),
  };
  const typeFault = faultIn(query.error, 'types');
  const panel = seesPayloads && (
    <>
      <TextInput
        type="search"
        label="Try it on one type"
        description="For a type that is too rare to show below. This is not saved."
        value={type}
        onChange={({ target }) => setType(target.value)}
        onKeyDown={(event) => event.key === 'Enter' && event.preventDefault()}
        error={typed && typeFault}
      />
      {!faults.events && !faults.channels && !faults.filter && !typeFault && (
        <Loaded query={query}>{(sample) => <Sample {...sample} />}</Loaded>
      )}
    </>
  );
  return { faults, panel };
}

function Sample({ tried, types }: { tried: Previewed[]; types?: string[] }): ReactNode {
  const passing = tried.filter(({ matches }) => matches).length;
  return (
    <div>
      <Text fw={600} role="status">
        {tried.length === 0
          ? 'No recent events were found to try this on.'
          : `${passing} of the last ${counted(tried.length, 'event')} would be sent`}
      </Text>
      <Text c="dimmed" mb={4}>
        {types && `Only ${types.join(', ')} ${types.length > 1 ? 'were' : 'was'} looked for.`}
      </Text>
      <div className="preview">
        {tried.map((event) => (
          <PreviewedEvent key={event.id} event={event} />
        ))}
      </div>
    </div>
  );
}

function PreviewedEvent({
  event: { id, type, channels, reason, accepted_at, payload, error },
}: {
  event: Previewed;
}): ReactNode {
  const [isOpen, setIsOpen] = useState(false);
  return (
    <details onToggle={({ currentTarget }) => setIsOpen(currentTarget.open)}>
      <summary>
        <Status tone={reason ? 'quiet' : 'good'}>{reason ? LEFT_OUT[reason] : 'Would be sent'}</Status> {type}{' '}
        <span className="muted">
          {channels.length > 0 && `· ${channels.join(', ')} `}· <Time of={accepted_at} />
        </span>
      </summary>
      {isOpen &&
        (payload === null ? (
          (error ?? 'It is too large to show here.')
        ) : (
          <Code title={id} text={payload} mayBeJson />
        ))}
    </details>
  );
}
