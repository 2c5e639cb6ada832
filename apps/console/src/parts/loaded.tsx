import { Button, Paper, Skeleton, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { statusOf } from '../api/problems.js';
import { Explanation, Notice } from './notice.js';

interface Query<Data> {
  data: Data | undefined;
  error: Error | null;
  refetch: () => unknown;
}

/** A query's loading and error states. Data that could not be refreshed stays, and is marked as old. */
export function Loaded<Data>(props: { query: Query<Data>; children: (data: Data) => ReactNode }): ReactNode {
  const { data, error, refetch } = props.query;
  if (error && statusOf(error) === 404) {
    return (
      <Empty title="Not found">
        <Explanation of={error} />
      </Empty>
    );
  }
  const again = (
    <Button variant="default" size="xs" onClick={() => refetch()}>
      Try again
    </Button>
  );
  return (
    <>
      {error && (
        <Notice
          tone="bad"
          title={data === undefined ? 'This could not be loaded' : 'This may be out of date'}
          action={again}
          isNews
        >
          <Explanation of={error} />
        </Notice>
      )}
      {data === undefined ? !error && <Loading /> : props.children(data)}
    </>
  );
}

export function Loading(): ReactNode {
  return (
    <Stack gap="xs" role="status" aria-label="Loading">
      <Skeleton height={44} />
      <Skeleton height={44} />
      <Skeleton height={44} width="60%" />
    </Stack>
  );
}

export function Empty(props: { title: string; action?: ReactNode; children?: ReactNode }): ReactNode {
  return (
    <Paper p="xl">
      <Stack align="center" gap={4} ta="center">
        <Text fw={600}>{props.title}</Text>
        <Text c="dimmed" maw="30rem" mb={props.action ? 'sm' : 0}>
          {props.children}
        </Text>
        {props.action}
      </Stack>
    </Paper>
  );
}
