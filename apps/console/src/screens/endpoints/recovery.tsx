import type { Schemas } from '@hookline/sdk';
import { Button, Checkbox, Stack } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { useState, type ReactNode } from 'react';
import { api } from '../../api/client.js';
import { Facts } from '../../parts/facts.js';
import type { Closable } from '../../parts/form.js';
import { TimeField } from '../../parts/time-field.js';
import { useSession } from '../../session/session.js';
import { addressOf, count } from '../../text/format.js';
import { BulkDialog, useCount } from '../dead-letters/bulk-dialog.js';
import type { OfEndpoint } from './with-endpoint.js';

type Kind = keyof NonNullable<Schemas['Job']['counts']>;

const KINDS: Record<Kind, { label: string; description: string }> = {
  dead: { label: 'Dead letters', description: 'Each starts its retries afresh.' },
  unsent: {
    label: 'Events that it never got',
    description: 'Those that it subscribes to now, such as from while it was disabled.',
  },
  waiting: { label: 'Deliveries waiting for their next try', description: 'They are tried now.' },
  delivered: {
    label: 'Already delivered',
    description: 'Send these again if the receiver has lost its data.',
  },
};
const ALL = Object.keys(KINDS) as Kind[];

/** One dialog for several buttons. It outlives the Disabled notice, which goes as soon as the recovery starts. */
export function useRecovery(webhook: OfEndpoint['webhook']): {
  button: (label: string) => ReactNode;
  dialog: ReactNode;
} {
  const [opener, setOpener] = useState<HTMLElement>();
  const { mayChange, mayRetry } = useSession();
  const close = (): void => {
    setOpener(undefined);
    opener?.focus();
  };
  return {
    button: (label) =>
      (webhook.active ? mayRetry : mayChange) && (
        <Button variant="default" onClick={({ currentTarget }) => setOpener(currentTarget)}>
          {label}
        </Button>
      ),
    dialog: opener && <Recovery webhook={webhook} onClose={close} />,
  };
}

function Recovery({ webhook, onClose }: OfEndpoint & Closable): ReactNode {
  const { id, url, tenant, created_at } = webhook;
  // A try whose answer was lost may have enabled it, and the next try must be the same request.
  const [active] = useState(webhook.active);
  const [typed, setTyped] = useState(created_at);
  const [isUnfinished, setIsUnfinished] = useState(false);
  const [include, setInclude] = useState<Kind[]>(['dead', 'unsent', 'waiting']);
  const [since] = useDebouncedValue(typed, 400);
  const recover = (order: {
    include: Kind[];
    enable: boolean;
    until?: string;
    dry_run?: true;
  }): Promise<{ data: Schemas['Job'] }> =>
    api().post('/api/webhooks/{id}/recover', { path: { id }, body: { since, ...order } });
  // Every kind is counted at once, so a tick only chooses among the counts.
  const tally = useCount(isUnfinished || typed !== since ? undefined : { id, since }, () =>
    recover({ include: ALL, enable: true, dry_run: true }),
  );
  const counts = tally.data?.counts;
  return (
    <BulkDialog
      title="Send everything that this endpoint is missing"
      verb="Send"
      label={active || include.length === 0 ? undefined : 'Enable and send'}
      count={tally}
      total={include.reduce((sum, kind) => sum + (counts?.[kind] ?? 0), 0)}
      obstacle={isUnfinished ? 'Give the date to start from.' : undefined}
      effect={effectOn(webhook)}
      // A disabled endpoint goes on missing events after the count, and those are wanted too.
      start={({ selection: { until } }) =>
        recover(active ? { include, enable: false, until: String(until) } : { include, enable: true })
      }
      onClose={onClose}
    >
      <Facts of={{ Tenant: tenant, Endpoint: addressOf(url) }} />
      <TimeField
        required
        label="Missing since"
        description="The time of the events. At first, it is when the endpoint was added."
        value={typed}
        onChange={setTyped}
        onUnfinished={setIsUnfinished}
      />
      <Checkbox.Group aria-label="What to send" value={include} onChange={setInclude}>
        <Stack gap="sm">
          {ALL.map((kind) => (
            <Checkbox
              key={kind}
              value={kind}
              label={`${KINDS[kind].label}: ${count(counts?.[kind])}`}
              description={KINDS[kind].description}
            />
          ))}
        </Stack>
      </Checkbox.Group>
    </BulkDialog>
  );
}

function effectOn({ active, paused, breaker }: OfEndpoint['webhook']): string {
  return [
    !active && 'The endpoint is enabled first, and what it misses until then is sent too.',
    paused && 'It is paused, so they go out when you resume it.',
    active &&
      !paused &&
      breaker === 'open' &&
      'It is failing, so one is tried within a minute, and the rest follow if that succeeds.',
  ]
    .filter(Boolean)
    .join(' ');
}
