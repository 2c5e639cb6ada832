import type { Schemas } from '@hookline/sdk';
import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { LIVE_MS, useRead } from '../../api/queries.js';
import { to } from '../../parts/links.js';
import { Loaded } from '../../parts/loaded.js';
import { DataTable } from '../../parts/table.js';
import { RowTitle } from '../../parts/text-link.js';
import { Time } from '../../parts/time.js';
import type { Terms } from '../../parts/use-terms.js';
import { count } from '../../text/format.js';
import { BulkButtons, type BulkOrder } from './bulk-buttons.js';

export function Causes({ terms, onOrder }: { terms: Terms; onOrder: (order: BulkOrder) => void }): ReactNode {
  const query = useRead(
    '/api/dead-letters/causes',
    { query: { ...terms, limit: 20 } },
    { everyMs: 2 * LIVE_MS },
  );
  const selectionOf = ({
    reason,
    response_status,
    last_error,
  }: Schemas['Cause']): BulkOrder['selection'] => ({
    ...terms,
    reason,
    response_status: response_status ?? undefined,
    last_error: last_error ?? undefined,
  });
  return (
    <Loaded query={query}>
      {({ data: causes, total, complete }) => (
        <>
          <DataTable
            label="Causes"
            opens
            rows={causes}
            keyOf={(cause) => JSON.stringify(selectionOf(cause))}
            columns={[
              {
                heading: 'Cause',
                cell: (cause) => (
                  <RowTitle to={to.deadLetters(selectionOf(cause))} detail={cause.diagnosis?.advice}>
                    {cause.diagnosis?.summary ?? cause.reason}
                  </RowTitle>
                ),
              },
              { heading: 'Deliveries', kind: 'number', cell: (cause) => count(cause.count) },
              { heading: 'Endpoints', kind: 'number', cell: ({ webhooks }) => count(webhooks) },
              { heading: 'Latest', kind: 'number', cell: ({ last_at }) => <Time of={last_at} /> },
              {
                heading: '',
                kind: 'word',
                cell: (cause) => <BulkButtons selection={selectionOf(cause)} onOrder={onOrder} />,
              },
            ]}
          />
          {!complete && <Text c="dimmed">Only {count(total)} were counted. A filter reaches the rest.</Text>}
        </>
      )}
    </Loaded>
  );
}
