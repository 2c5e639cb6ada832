import type { Schemas } from '@hookline/sdk';
import { Button, Text } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { LIVE_MS, useRead } from '../../api/queries.js';
import { useHeld } from '../../api/use-held.js';
import { to } from '../../parts/links.js';
import { Loaded } from '../../parts/loaded.js';
import { DataTable } from '../../parts/table.js';
import { RowTitle } from '../../parts/text-link.js';
import { Time } from '../../parts/time.js';
import type { Terms } from '../../parts/use-terms.js';
import { count } from '../../text/format.js';
import { BulkButtons, type BulkOrder, type Selection } from './bulk-buttons.js';

const SHOWN = { atFirst: 20, most: 250 };

/** Leaves out a cause's null fields, so that they do not replace the page's filters. */
function selectionOf({ reason, response_status, last_error }: Schemas['Cause']): Selection {
  return {
    reason,
    ...(response_status !== null && { response_status }),
    ...(last_error !== null && { last_error }),
  };
}

export function Causes({ terms, onOrder }: { terms: Terms; onOrder: (order: BulkOrder) => void }): ReactNode {
  const [shown, setShown] = useState(SHOWN.atFirst);
  const query = useRead(
    '/api/dead-letters/causes',
    { query: { ...terms, limit: SHOWN.most } },
    { everyMs: 2 * LIVE_MS },
  );
  const held = useHeld(query.data);
  return (
    <Loaded query={{ ...query, data: held }}>
      {({ data: causes, total, cause_count, complete }) => (
        <>
          <DataTable
            label="Causes"
            opens
            rows={causes.slice(0, shown)}
            keyOf={(cause) => JSON.stringify([selectionOf(cause), cause.diagnosis])}
            columns={[
              {
                heading: 'Cause',
                cell: (cause) => (
                  <RowTitle
                    to={to.deadLetters({ ...terms, ...selectionOf(cause) })}
                    detail={cause.diagnosis?.advice}
                  >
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
                cell: (cause) => <BulkButtons cause={selectionOf(cause)} onOrder={onOrder} />,
              },
            ]}
          />
          {cause_count > shown && (
            <Text c="dimmed">
              These are the {count(shown)} commonest of {count(cause_count)} causes.
              {shown === SHOWN.most && ' A filter reaches the rest.'}
            </Text>
          )}
          {causes.length > shown && (
            <Button variant="default" mx="auto" onClick={() => setShown(SHOWN.most)}>
              Show more causes
            </Button>
          )}
          {!complete && <Text c="dimmed">Only {count(total)} were counted. A filter reaches the rest.</Text>}
        </>
      )}
    </Loaded>
  );
}
