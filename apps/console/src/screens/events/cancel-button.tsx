import type { Schemas } from '@hookline/sdk';
import type { ReactNode } from 'react';
import { api } from '../../api/client.js';
import { ConfirmButton } from '../../parts/action.js';
import { useSession } from '../../session/session.js';

/** For a scheduled event whose time is still to come. A customer cannot cancel what is sent to them. */
export function CancelButton({ event }: { event: Schemas['EventStory'] }): ReactNode {
  const { id, tenant, deliver_at, cancelled_at, erased_at } = event;
  const { role } = useSession();
  const isAhead = deliver_at !== null && new Date(deliver_at) > new Date();
  if (role !== 'admin' || !isAhead || cancelled_at || erased_at) return null;
  return (
    <ConfirmButton
      label="Cancel event"
      question="Cancel this event?"
      consequence="It will never be sent to any of this tenant's endpoints. This cannot be undone."
      call={() => api().post('/api/events/{id}/cancel', { path: { id }, query: { tenant } })}
    />
  );
}
