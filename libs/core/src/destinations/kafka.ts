import { z } from 'zod';
import type { DestinationType } from './destination-type.js';

const schema = z.strictObject({ type: z.literal('kafka') });

export type KafkaFields = z.infer<typeof schema>;

export const kafka = {
  title: 'Kafka',
  schema,
  accessSteps: [],
  batch: { events: 1, bytes: Infinity },
  addressOf: (): string => 'kafka:',
  serversOf: (): [] => [],
} satisfies DestinationType<KafkaFields>;
