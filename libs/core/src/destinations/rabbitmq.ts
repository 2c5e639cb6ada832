import { z } from 'zod';
import type { DestinationType } from './destination-type.js';

const schema = z.strictObject({ type: z.literal('rabbitmq') });

export type RabbitMqFields = z.infer<typeof schema>;

export const rabbitmq = {
  title: 'RabbitMQ',
  schema,
  accessSteps: [],
  batch: { events: 1, bytes: Infinity },
  addressOf: (): string => 'rabbitmq:',
  serversOf: (): [] => [],
} satisfies DestinationType<RabbitMqFields>;
