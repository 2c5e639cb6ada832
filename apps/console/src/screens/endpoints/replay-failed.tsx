import { Checkbox, TextInput } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { useState, type ReactNode } from 'react';
import { api } from '../../api/client.js';
import type { Closable } from '../../parts/form.js';
import { LOCAL_INPUT, localInputOf, timeOfLocalInput } from '../../text/format.js';
import { BulkDialog } from '../dead-letters/bulk-dialog.js';

const DAY_MS = 86_400_000;

export function ReplayFailed({ webhookId: id, onClose }: Closable & { webhookId: string }): ReactNode {
  const [typed, setTyped] = useState(() => localInputOf(new Date(Date.now() - DAY_MS).toISOString()));
  const [withMissed, setWithMissed] = useState(false);
  const [settled] = useDebouncedValue(typed, 400);
  const since = timeOfLocalInput(settled) ?? new Date(0).toISOString();
  return (
    <BulkDialog
      title="Replay what failed"
      verb="Replay"
      selection={{ id, since, withMissed }}
      isChanging={typed !== settled}
      start={(order) =>
        withMissed
          ? api().post('/api/webhooks/{id}/recover', { path: { id }, body: { since, ...order } })
          : api().post('/api/dead-letters/replay', { body: { webhook_id: id, since, ...order } })
      }
      onClose={onClose}
    >
      <TextInput
        {...LOCAL_INPUT}
        label="Failed since"
        description="Deliveries that are still being retried go out by themselves."
        value={typed}
        onChange={({ target }) => setTyped(target.value)}
      />
      <Checkbox
        label="Also send the events that it never got"
        description="Such as those from while it was disabled, or from before it was added. The time is then that of the event."
        checked={withMissed}
        onChange={({ target }) => setWithMissed(target.checked)}
      />
    </BulkDialog>
  );
}
