import { Paper, Stack, Title } from '@mantine/core';
import type { ReactNode } from 'react';
import { Brand } from '../shell/brand.js';

/** A page for someone who is not in yet. */
export function SignedOutPage({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <main className="signed-out-page">
      <title>{title}</title>
      <Brand />
      <Paper p="xl">
        <Stack>
          <Title order={1}>{title}</Title>
          {children}
        </Stack>
      </Paper>
    </main>
  );
}
