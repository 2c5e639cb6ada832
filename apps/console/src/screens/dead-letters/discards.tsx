import { Button, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useRows } from '../../api/queries.js';
import { Dialog, type Closable } from '../../parts/form.js';
import { Empty, Loaded } from '../../parts/loaded.js';
import { Card } from '../../parts/page.js';
import { ExactTime } from '../../parts/time.js';
import { exactTime } from '../../text/format.js';
import { JobProgress } from './job-progress.js';
import { SelectionFacts } from './selection-facts.js';

/** The bulk discards that are still on record, each of which can be undone. */
export function Discards({ tenant, onClose }: Closable & { tenant?: string }): ReactNode {
  const rows = useRows('/api/jobs', { tenant, kind: 'discard', dry_run: 'false', limit: 5 });
  return (
    <Dialog title="Undo a discard" onClose={onClose}>
      <Text c="dimmed">
        Undo makes them dead letters again, and sends nothing. A single discard is undone on its delivery’s
        page.
      </Text>
      <Loaded query={rows}>
        {(jobs) =>
          jobs.length === 0 ? (
            <Empty title="No discards" />
          ) : (
            jobs.map((job) => (
              <Card key={job.id}>
                <Text fw={600}>
                  <ExactTime of={job.created_at} />
                </Text>
                <SelectionFacts of={{ ...job.selection, tenant: job.tenant ?? undefined }} />
                <JobProgress job={job} />
                {job.restorable_until && (
                  <Text c="dimmed">It can be undone until {exactTime(job.restorable_until)}.</Text>
                )}
              </Card>
            ))
          )
        }
      </Loaded>
      {rows.hasNextPage && (
        <Button variant="default" mx="auto" onClick={() => void rows.fetchNextPage()}>
          Show older
        </Button>
      )}
    </Dialog>
  );
}
