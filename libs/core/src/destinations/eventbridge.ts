import { z } from 'zod';
import type { DestinationType } from './destination-type.js';

const schema = z.strictObject({ type: z.literal('eventbridge') });

export type EventBridgeFields = z.infer<typeof schema>;

export const eventbridge = {
  title: 'Amazon EventBridge',
  schema,
  accessSteps: [],
  batch: { events: 1, bytes: Infinity },
  addressOf: (): string => 'eventbridge:',
  serversOf: (): [] => [],
} satisfies DestinationType<EventBridgeFields>;
