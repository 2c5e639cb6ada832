import type { QueryOf } from '@hookline/sdk';
import { Button, Group } from '@mantine/core';
import type { ReactNode } from 'react';
import { useSession } from '../../session/session.js';

export interface BulkOrder {
  verb: 'Replay' | 'Discard';
  selection: Omit<QueryOf<'/api/dead-letters'>, 'limit' | 'cursor'>;
  opener: HTMLElement;
}

interface Props extends Pick<BulkOrder, 'selection'> {
  /** Without one, they are the small buttons of a row. */
  suffix?: string;
  onOrder: (order: BulkOrder) => void;
}

export function BulkButtons({ selection, suffix, onOrder }: Props): ReactNode {
  if (!useSession().mayChange) return null;
  return (
    <Group gap="xs" wrap="nowrap" justify="flex-end">
      {(['Discard', 'Replay'] as const).map((verb) => (
        <Button
          key={verb}
          variant={suffix && verb === 'Replay' ? 'filled' : 'default'}
          size={suffix ? 'sm' : 'xs'}
          onClick={({ currentTarget: opener }) => onOrder({ verb, selection, opener })}
        >
          {verb}
          {suffix}
        </Button>
      ))}
    </Group>
  );
}
