import { z } from 'zod';
import type { DestinationType } from './destination-type.js';

const schema = z.strictObject({ type: z.literal('pull') });

export type PullFields = z.infer<typeof schema>;

export const pull = {
  title: 'Pull',
  schema,
  accessSteps: [],
  batch: { events: 1, bytes: Infinity },
  addressOf: (): string => 'pull:',
  serversOf: (): [] => [],
} satisfies DestinationType<PullFields>;
