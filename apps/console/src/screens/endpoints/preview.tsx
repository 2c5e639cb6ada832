import type { Schemas } from '@hookline/sdk';
import { Text } from '@mantine/core';
import type { UseQueryResult } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { Code } from '../../parts/code.js';
import { Loaded } from '../../parts/loaded.js';
import { Status } from '../../parts/status.js';
import { Time } from '../../parts/time.js';
import { counted } from '../../text/format.js';

type Previewed = Schemas['PreviewedEvent'];

const LEFT_OUT = { type: 'Other type', filter: 'Filtered out' };

/** Which of the latest events a subscription would let through. */
export function Preview({ query }: { query: UseQueryResult<Previewed[]> }): ReactNode {
  return (
    <Loaded query={query}>
      {(events) => (
        <div>
          <Text fw={600} role="status" mb={4}>
            {events.length === 0
              ? 'There are no recent events to try this on.'
              : `${events.filter(({ matches }) => matches).length} of the last ${counted(events.length, 'event')} would be sent`}
          </Text>
          <div className="preview">
            {events.map((event) => (
              <PreviewedEvent key={event.id} event={event} />
            ))}
          </div>
        </div>
      )}
    </Loaded>
  );
}

function PreviewedEvent({
  event: { id, type, reason, accepted_at, payload },
}: {
  event: Previewed;
}): ReactNode {
  const [isOpen, setIsOpen] = useState(false);
  return (
    <details onToggle={({ currentTarget }) => setIsOpen(currentTarget.open)}>
      <summary>
        <Status tone={reason ? 'quiet' : 'good'}>{reason ? LEFT_OUT[reason] : 'Would be sent'}</Status> {type}{' '}
        <span className="muted">
          · <Time of={accepted_at} />
        </span>
      </summary>
      {isOpen &&
        (payload === null ? 'It is too large to show here.' : <Code title={id} text={payload} mayBeJson />)}
    </details>
  );
}
