import type { ReactNode } from 'react';
import { api } from '../../api/client.js';
import { ChangeButton, ConfirmButton } from '../../parts/action.js';
import { exactTime } from '../../text/format.js';

interface Props {
  delivery: { status: string; restorable_until: string | null };
  path: { id: string; eventId: string };
}

/** Discards a dead delivery, or undoes that. */
export function DiscardButton({ delivery: { status, restorable_until }, path }: Props): ReactNode {
  if (restorable_until === null) return null;
  return status === 'dead' ? (
    <ConfirmButton
      label="Discard"
      question="Discard this delivery?"
      consequence={`It leaves the dead letters, and a bulk replay no longer sends it. You can undo this until ${exactTime(restorable_until)}.`}
      call={() => api().post('/api/webhooks/{id}/deliveries/{eventId}/discard', { path })}
    />
  ) : (
    <ChangeButton
      label="Undo discard"
      call={() => api().post('/api/webhooks/{id}/deliveries/{eventId}/restore', { path })}
    />
  );
}
