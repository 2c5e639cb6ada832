import type { Schemas } from '@hookline/sdk';
import { Button, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useRead, useRows } from '../../api/queries.js';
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
  const query = { tenant, kind: 'restore', dry_run: 'false', status: 'done', limit: 250 } as const;
  const restores = useRead('/api/jobs', { query }).data?.data;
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
              <Discard
                key={job.id}
                job={job}
                restore={restores?.findLast(({ selection }) => selection.job_id === job.id)}
              />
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

function Discard({ job, restore }: { job: Schemas['Job']; restore?: Schemas['Job'] }): ReactNode {
  const { created_at, selection, tenant, restorable_until } = job;
  return (
    <Card>
      <Text fw={600}>
        <ExactTime of={created_at} />
      </Text>
      <SelectionFacts of={{ ...selection, tenant: tenant ?? undefined }} />
      <JobProgress job={restore ?? job} />
      <Text c="dimmed">
        {restore
          ? 'It was undone.'
          : restorable_until && `It can be undone until ${exactTime(restorable_until)}.`}
      </Text>
    </Card>
  );
}
