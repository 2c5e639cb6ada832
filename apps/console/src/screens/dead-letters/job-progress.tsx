import { isFinished, type Schemas } from '@hookline/sdk';
import { Group, Progress, Stack, Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api } from '../../api/client.js';
import { LIVE_MS, readOf, useRead } from '../../api/queries.js';
import { ChangeButton } from '../../parts/action.js';
import { Failure } from '../../parts/notice.js';
import { Card } from '../../parts/page.js';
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

export function JobProgress({ job: started }: { job: Job }): ReactNode {
  const path = { id: started.id };
  const { data, error } = useQuery({
    ...readOf('/api/jobs/{id}', { path }),
    refetchInterval: ({ state }) => !isFinished(state.data?.data ?? started) && 500,
  });
  const job = data?.data ?? started;
  const { status, done, total, kind } = job;
  return (
    <Stack gap="xs">
      <Group justify="space-between">
        <Text role="status">
          <b>{STATES[status]}:</b> {count(done)} of {count(total)} {DONE_TO[kind]}. {job.error}
        </Text>
        {!isFinished(job) && kind !== 'erase' && (
          <ChangeButton label="Stop" size="xs" call={() => api().post('/api/jobs/{id}/cancel', { path })} />
        )}
      </Group>
      <Progress aria-label="Progress" size="lg" value={total > 0 ? (100 * done) / total : 0} />
      <Failure error={error} />
    </Stack>
  );
}

/** A job goes on when its dialog is closed. */
export function RunningJobs(): ReactNode {
  const jobs = useRead('/api/jobs', { query: { status: 'running', limit: 5 } }, { everyMs: LIVE_MS }).data
    ?.data;
  return jobs?.map((job) => (
    <Card key={job.id}>
      <JobProgress job={job} />
    </Card>
  ));
}
