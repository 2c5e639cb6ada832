import type { AnswerOf } from '@hookline/sdk';
import { createContext, use } from 'react';

type Me = AnswerOf<'get', '/api/me'>['data'];

export interface Session extends Me {
  /** Sees every tenant, and the installation itself. */
  isOperator: boolean;
  mayChange: boolean;
}

export const SessionContext = createContext<Session | undefined>(undefined);

export function sessionOf(me: Me): Session {
  return { ...me, isOperator: me.tenant === null, mayChange: me.role !== 'read' };
}

export function useSession(): Session {
  const session = use(SessionContext);
  if (!session) throw new Error('Only what is inside the gate has a session.');
  return session;
}
