import { waitForJob, type Schemas } from '@hookline/sdk';
import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { api } from '../../api/client.js';
import { useChange } from '../../api/queries.js';
import { Dialog, DoneButton, FormDialog, type Closable } from '../../parts/form.js';
import { Failure, Notice } from '../../parts/notice.js';
import { counted } from '../../text/format.js';
import { JobProgress } from './job-progress.js';

type Job = Schemas['Job'];

/** Counts with a dry run, and again whenever `selection` changes. With no selection, it counts nothing. */
export function useCount(
  selection: object | undefined,
  dryRun: () => Promise<{ data: Job }>,
): UseQueryResult<Job> {
  return useQuery({
    queryKey: ['dry run', selection],
    queryFn: async ({ signal }) => {
      const job = await waitForJob(api(), (await dryRun()).data, { signal });
      if (job.status !== 'done') throw new Error('The count was not finished. Close this, and try again.');
      return job;
    },
    enabled: selection !== undefined,
    gcTime: 0,
    // Each count is a job and an entry in the audit log, so it is not made again after a change.
    staleTime: 'static',
  });
}

interface Props extends Closable {
  title: string;
  verb: 'Replay' | 'Discard' | 'Send' | 'Erase';
  /** The words on the button, if it does more than the verb says. It then works with a total of 0 too. */
  label?: string;
  count: UseQueryResult<Job>;
  /** If only a part of the count is chosen. */
  total?: number;
  /** Why nothing can be counted yet. */
  obstacle?: string;
  effect: ReactNode;
  start: (count: Job) => Promise<{ data: Job }>;
  children: ReactNode;
}

/** Shows a count, then starts the job and shows its progress. */
export function BulkDialog(props: Props): ReactNode {
  const {
    title,
    verb,
    label,
    count,
    total = count.data?.total,
    obstacle,
    effect,
    start,
    onClose,
    children,
  } = props;
  const [job, setJob] = useState<Job>();
  const run = useChange(start, ({ data }) => setJob(data));
  if (job) {
    return (
      <Dialog title={title} onClose={onClose}>
        <JobProgress job={job} />
        <DoneButton onClose={onClose} />
      </Dialog>
    );
  }

  const [one, many] = verb === 'Erase' ? ['event', 'events'] : ['delivery', 'deliveries'];
  const summary = total
    ? `This will ${verb.toLowerCase()} ${counted(total, one, many)}.`
    : `There is ${verb === 'Erase' ? 'no event' : 'nothing'} to ${verb.toLowerCase()}.`;
  return (
    <FormDialog
      title={title}
      verb={label ?? verb}
      change={{ ...run, mutate: () => count.data && run.mutate(count.data) }}
      isBlocked={!count.data || (!total && !label)}
      isDangerous={verb === 'Discard' || verb === 'Erase'}
      onClose={onClose}
    >
      {children}
      <div role="status">
        {count.error ? (
          <Failure error={count.error} />
        ) : (
          <Notice tone={total ? 'info' : 'quiet'} title={obstacle ?? (count.data ? summary : 'Counting…')}>
            {count.data && effect}
          </Notice>
        )}
      </div>
    </FormDialog>
  );
}
