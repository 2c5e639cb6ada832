import type { Schemas } from '@hookline/sdk';
import { Button, Text } from '@mantine/core';
import { CircleAlert, CircleCheck, Info, TriangleAlert } from 'lucide-react';
import { use, type ReactNode, type Ref } from 'react';
import { api } from '../api/client.js';
import { explain, problemOf, type FieldNames } from '../api/problems.js';
import { useChange } from '../api/queries.js';
import { SessionContext } from '../session/session.js';
import { reveal } from './reveal.js';
import type { Tone } from './status.js';

const ICONS = { good: CircleCheck, warn: TriangleAlert, bad: CircleAlert, info: Info, quiet: Info };

interface Props {
  tone: Tone;
  title: ReactNode;
  action?: ReactNode;
  /** A screen reader says it at once. */
  isNews?: boolean;
  ref?: Ref<HTMLDivElement>;
  children?: ReactNode;
}

export function Notice({ tone, title, action, isNews, ref, children }: Props): ReactNode {
  const Icon = ICONS[tone];
  return (
    <div ref={ref} className="notice" data-tone={tone} role={isNews ? 'alert' : undefined}>
      <Icon size={18} />
      <div className="notice-text">
        <Text fw={600}>{title}</Text>
        {children}
      </div>
      {action}
    </div>
  );
}

/** Why a call failed, in the screen's words. */
export function Explanation({ of: error, names }: { of: Error; names?: FieldNames }): ReactNode {
  return explain(error, use(SessionContext)?.isOperator ?? false, names);
}

/** Why a change failed, with the button that mends it if there is one. It scrolls into view. */
export function Failure({ error, names }: { error: Error | null; names?: FieldNames }): ReactNode {
  if (!error) return null;
  const { code, webhook_id } = problemOf(error) ?? {};
  if (code === 'webhook_disabled' && webhook_id) return <Disabled error={error} webhookId={webhook_id} />;
  return <Notice ref={reveal} tone="bad" title={<Explanation of={error} names={names} />} isNews />;
}

function Disabled({ error, webhookId: id }: { error: Error; webhookId: string }): ReactNode {
  const mayChange = use(SessionContext)?.mayChange;
  const enable = useChange(async () => {
    await api().patch('/api/webhooks/{id}', { path: { id }, body: { active: true } });
    return { mended: error };
  });
  if (enable.data?.mended === error) {
    return <Notice tone="good" title="The endpoint is enabled. You can try again now." isNews />;
  }
  const button = mayChange && (
    <Button variant="default" size="xs" aria-busy={enable.isPending} onClick={() => enable.mutate()}>
      Enable the endpoint
    </Button>
  );
  return (
    <Notice
      ref={reveal}
      tone="bad"
      title={<Explanation of={enable.error ?? error} />}
      action={button}
      isNews
    />
  );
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
