import type { ReactNode } from 'react';
import { useRead } from '../../api/queries.js';
import { Facts } from '../../parts/facts.js';
import { useSession } from '../../session/session.js';
import { addressOf, exactTime, localInputOf } from '../../text/format.js';
import type { Selection } from './bulk-buttons.js';

const REASONS = {
  exhausted: 'Out of retries',
  refused: 'Refused',
  disabled: 'Endpoint disabled',
  transform: 'Script failed',
  expired: 'Never fetched',
};

/** Says which dead letters a selection takes, including where it takes all. */
export function SelectionFacts({ of: selection }: { of: Selection }): ReactNode {
  const { tenant, webhook_id: id, type, reason, response_status, last_error, since, until } = selection;
  const webhook = useRead('/api/webhooks/{id}', { path: { id: id ?? '' } }, { enabled: Boolean(id) }).data
    ?.data;
  const cause = [reason && REASONS[reason], response_status && `HTTP ${response_status}`, last_error];
  const period = [since && `from ${timeOf(since)}`, until && `before ${timeOf(until)}`];
  return (
    <Facts
      of={{
        Tenant: useSession().tenant ?? tenant ?? (id ? webhook?.tenant : 'All tenants'),
        Endpoint: webhook ? addressOf(webhook.url) : (id ?? 'All endpoints'),
        'Event type': type,
        Tag: selection.tag,
        'Event key': selection.key,
        Cause: cause.filter(Boolean).join(' · ') || 'Any cause',
        Period: `Given up ${period.filter(Boolean).join(', ') || 'at any time'}`,
      }}
    />
  );
}

/** The address can hold any text. */
function timeOf(term: string | number): string {
  const text = String(term);
  return localInputOf(text) ? exactTime(text) : text;
}
