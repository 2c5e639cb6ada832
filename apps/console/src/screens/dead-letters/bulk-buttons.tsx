import type { QueryOf } from '@hookline/sdk';
import { Button, Group } from '@mantine/core';
import type { ReactNode } from 'react';
import { useSession } from '../../session/session.js';

export type Selection = Omit<QueryOf<'/api/dead-letters'>, 'limit' | 'cursor'>;

/** It holds no filters, since one that was typed just before the click has yet to reach the page. */
export interface BulkOrder {
  verb: 'Replay' | 'Discard';
  cause?: Selection;
  opener: HTMLElement;
}

interface Props extends Pick<BulkOrder, 'cause'> {
  /** Without one, they are the small buttons of a row. */
  suffix?: string;
  onOrder: (order: BulkOrder) => void;
}

export function BulkButtons({ cause, suffix, onOrder }: Props): ReactNode {
  const { mayChange, mayRetry } = useSession();
  if (!mayRetry) return null;
  const verbs: BulkOrder['verb'][] = mayChange ? ['Discard', 'Replay'] : ['Replay'];
  return (
    <Group gap="xs" wrap="nowrap" justify="flex-end">
      {verbs.map((verb) => (
        <Button
          key={verb}
          variant={suffix && verb === 'Replay' ? 'filled' : 'default'}
          size={suffix ? 'sm' : 'xs'}
          onClick={({ currentTarget: opener }) => onOrder({ verb, cause, opener })}
        >
          {verb}
          {suffix}
        </Button>
      ))}
    </Group>
  );
}
