import { waitForJob, type Schemas } from '@hookline/sdk';
import { useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { api } from '../../api/client.js';
import { useChange } from '../../api/queries.js';
import { Dialog, DoneButton, FormDialog, type Closable } from '../../parts/form.js';
import { Failure, Notice } from '../../parts/notice.js';
import { counted } from '../../text/format.js';
import type { BulkOrder } from './bulk-buttons.js';
import { JobProgress } from './job-progress.js';

interface Props extends Closable {
  title: string;
  verb: BulkOrder['verb'];
  /** Whatever `start` depends on. It is counted again when this changes. */
  selection: object;
  isChanging?: boolean;
  start: (order: { dry_run: boolean; until?: string }) => Promise<{ data: Schemas['Job'] }>;
  children?: ReactNode;
}

const EFFECTS = {
  Replay: 'Each starts its retries afresh. Disabled endpoints are passed by.',
  Discard: 'They are cancelled, and a bulk replay no longer sends them.',
};

/** Counts first, then starts the job and shows its progress. */
export function BulkDialog({
  title,
  verb,
  selection,
  isChanging,
  start,
  onClose,
  children,
}: Props): ReactNode {
  const [job, setJob] = useState<Schemas['Job']>();
  const tally = useQuery({
    queryKey: ['dry run', verb, selection],
    queryFn: async ({ signal }) => waitForJob(api(), (await start({ dry_run: true })).data, { signal }),
    gcTime: 0,
    // Each count is a job and an entry in the audit log, so it is not made again after a change.
    staleTime: 'static',
  });
  // What dies after the count is left, so that the job does what was agreed to.
  const run = useChange(
    () => start({ dry_run: false, until: tally.data && String(tally.data.selection.until) }),
    ({ data }) => setJob(data),
  );
  if (job) {
    return (
      <Dialog title={title} onClose={onClose}>
        <JobProgress job={job} />
        <DoneButton onClose={onClose} />
      </Dialog>
    );
  }

  const total = isChanging ? undefined : tally.data?.total;
  const summary = total
    ? `This will ${verb.toLowerCase()} ${counted(total, 'delivery', 'deliveries')}.`
    : `There is nothing to ${verb.toLowerCase()}.`;
  return (
    <FormDialog
      title={title}
      verb={verb}
      change={run}
      isBlocked={!total}
      isDangerous={verb === 'Discard'}
      onClose={onClose}
    >
      {children}
      <div role="status">
        {tally.error ? (
          <Failure error={tally.error} />
        ) : (
          <Notice tone={total ? 'info' : 'quiet'} title={total === undefined ? 'Counting…' : summary}>
            {EFFECTS[verb]}
          </Notice>
        )}
      </div>
    </FormDialog>
  );
}
