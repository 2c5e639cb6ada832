import type { Schemas } from '@hookline/sdk';
import { Text } from '@mantine/core';
import { CircleAlert, CircleCheck, Info, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { faultsOf, sentenceOf } from '../api/problems.js';
import type { Tone } from './status.js';

const ICONS = { good: CircleCheck, warn: TriangleAlert, bad: CircleAlert, info: Info, quiet: Info };

interface Props {
  tone: Tone;
  title: ReactNode;
  action?: ReactNode;
  /** A screen reader says it at once. */
  isNews?: boolean;
  children?: ReactNode;
}

export function Notice({ tone, title, action, isNews, children }: Props): ReactNode {
  const Icon = ICONS[tone];
  return (
    <div className="notice" data-tone={tone} role={isNews ? 'alert' : undefined}>
      <Icon size={18} />
      <div className="notice-text">
        <Text fw={600}>{title}</Text>
        {children}
      </div>
      {action}
    </div>
  );
}

/** Why a change failed, unless the fields named in `besides` already say all of it. */
export function Failure({ error, besides = [] }: { error: Error | null; besides?: string[] }): ReactNode {
  if (!error) return null;
  const faults = faultsOf(error);
  const isSaid =
    faults.length > 0 && faults.every(({ field }) => besides.includes(field.split('.')[0] ?? ''));
  return <Notice tone="bad" title={isSaid ? 'Check the marked fields.' : sentenceOf(error)} isNews />;
}

export function Diagnosis({ of, tone = 'bad' }: { of: Schemas['Diagnosis'] | null; tone?: Tone }): ReactNode {
  return (
    of && (
      <Notice tone={tone} title={of.summary}>
        {of.advice}
      </Notice>
    )
  );
}
