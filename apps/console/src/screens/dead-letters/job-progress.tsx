import { isFinished, type Schemas } from '@hookline/sdk';
import { Group, Progress, Stack, Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { useEffect, useState, type ReactNode } from 'react';
import { api } from '../../api/client.js';
import { LIVE_MS, readAgain, readOf, useRead } from '../../api/queries.js';
import { useHeld } from '../../api/use-held.js';
import { ChangeButton } from '../../parts/action.js';
import { Explanation, Notice } from '../../parts/notice.js';
import { Card } from '../../parts/page.js';
import { useSession } from '../../session/session.js';
import { count } from '../../text/format.js';

type Job = Schemas['Job'];

const DONE_TO = {
  replay: 'queued again',
  recover: 'queued',
  discard: 'discarded',
  restore: 'back among the dead letters',
  erase: 'erased',
};
const STATES = {
  counting: 'Counting',
  running: 'Running',
  done: 'Finished',
  cancelled: 'Stopped',
  failed: 'Failed',
};

/** A discard has a button that undoes it, and the progress of that then takes its place. */
export function JobProgress({ job }: { job: Job }): ReactNode {
  const [undoing, setUndoing] = useState<Job>();
  return <Steps key={undoing?.id} started={undoing ?? job} onUndo={setUndoing} />;
}

function Steps({ started, onUndo }: { started: Job; onUndo: (job: Job) => void }): ReactNode {
  const path = { id: started.id };
  const { isOperator } = useSession();
  const { data, error } = useQuery({
    ...readOf('/api/jobs/{id}', { path }),
    enabled: !isFinished(started),
    refetchInterval: ({ state }) => !isFinished(state.data?.data ?? started) && 500,
  });
  const job = isFinished(started) ? started : (data?.data ?? started);
  const { status, done, total, kind } = job;
  const hasJustEnded = isFinished(job) && !isFinished(started);
  useEffect(() => {
    if (hasJustEnded) readAgain();
  }, [hasJustEnded]);
  const undo = async (): Promise<void> =>
    onUndo((await api().post('/api/jobs/{id}/undo', { path, body: {} })).data);
  return (
    <Stack gap="xs">
      <Group justify="space-between">
        <Text role="status" flex="1 1 12rem">
          <b>{STATES[status]}:</b> {count(done)} of {count(total)} {DONE_TO[kind]}.{' '}
          {remarkOn(job, isOperator)}
        </Text>
        {!isFinished(job) && kind !== 'erase' && (
          <ChangeButton
            label="Stop"
            size="xs"
            right={kind === 'replay' || kind === 'recover' ? 'mayRetry' : 'mayChange'}
            call={() => api().post('/api/jobs/{id}/cancel', { path })}
          />
        )}
        {isFinished(job) && kind === 'discard' && done > 0 && (
          <ChangeButton label="Undo" size="xs" call={undo} />
        )}
      </Group>
      <Progress aria-label="Progress" size="lg" value={total > 0 ? (100 * done) / total : 0} />
      {error && <Notice tone="bad" title={<Explanation of={error} />} isNews />}
    </Stack>
  );
}

function remarkOn({ status, kind, total, done, selection, error }: Job, isOperator: boolean): string | null {
  if (status === 'failed') {
    const isForUsers = isOperator || total > Number(selection.max_total);
    return isForUsers
      ? error
      : 'It stopped because of a fault in the service. Start it again to do the rest.';
  }
  if (status !== 'done') return null;
  if (kind === 'restore' && total === 0) return 'They were restored, sent or removed already.';
  if (total === 0 && Number(selection.max_total) > 0) {
    return 'They had all changed meanwhile, and were left as they are.';
  }
  return done < total ? 'The rest had changed meanwhile, and were left as they are.' : null;
}

/** A job goes on when its dialog is closed. */
export function RunningJobs(): ReactNode {
  const running = useRead('/api/jobs', { query: { status: 'running', limit: 5 } }, { everyMs: LIVE_MS });
  return useHeld(running.data)?.data.map((job) => (
    <Card key={job.id}>
      <JobProgress job={job} />
    </Card>
  ));
}
