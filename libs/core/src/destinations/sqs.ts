import { z } from 'zod';
import type { DestinationType } from './destination-type.js';

const schema = z.strictObject({ type: z.literal('sqs') });

export type SqsFields = z.infer<typeof schema>;

export const sqs = {
  title: 'Amazon SQS',
  schema,
  accessSteps: [],
  batch: { events: 1, bytes: Infinity },
  addressOf: (): string => 'sqs:',
  serversOf: (): [] => [],
} satisfies DestinationType<SqsFields>;
