import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { Code } from './code.js';

export function NewSecret({
  title = 'Signing secret',
  secret,
}: {
  title?: string;
  secret: string;
}): ReactNode {
  return (
    <>
      <Code title={title} text={secret} />
      <Text c="dimmed">Copy it now. It is not shown again.</Text>
    </>
  );
}
