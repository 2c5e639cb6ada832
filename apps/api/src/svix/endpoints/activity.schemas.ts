import { z } from 'zod';
import { name } from '#core';
import { recoveryOrder } from '../../dead-letters/dead-letter.schemas.js';
import { period } from '../../http/fields.js';

export const recoveryPeriod = recoveryOrder.pick({ since: true, until: true });
export type RecoveryPeriod = z.infer<typeof recoveryPeriod>;

export interface BackgroundTask {
  id: string;
  status: 'running' | 'finished' | 'failed';
  task: 'endpoint.recover' | 'endpoint.replay';
  updatedAt: string;
  data: { messagesSent: number };
}

export const exampleOrder = z.strictObject({
  eventType: name,
  exampleIndex: z.literal(0, 'must be 0, since a type has one example').optional(),
});
export type ExampleOrder = z.infer<typeof exampleOrder>;

export const statsQuery = z.strictObject(period);
export type StatsQuery = z.infer<typeof statsQuery>;

export type EndpointStats = Record<'success' | 'fail' | 'pending' | 'sending' | 'canceled', number>;
