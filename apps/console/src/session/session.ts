import type { AnswerOf } from '@hookline/sdk';
import { createContext, use } from 'react';

type Me = AnswerOf<'get', '/api/me'>['data'];

interface Session extends Me {
  /** Sees every tenant, and the installation itself. */
  isOperator: boolean;
  mayChange: boolean;
  /** May retry and replay deliveries. */
  mayRetry: boolean;
  seesPayloads: boolean;
}

export const SessionContext = createContext<Session | undefined>(undefined);

export function sessionOf(me: Me): Session {
  return {
    ...me,
    isOperator: me.tenant === null,
    mayChange: !['read', 'support'].includes(me.role) && !me.read_only,
    mayRetry: me.role !== 'read' && !me.read_only,
    seesPayloads: me.role !== 'support',
  };
}

export function useSession(): Session {
  const session = use(SessionContext);
  if (!session) throw new Error('Only what is inside the gate has a session.');
  return session;
}
