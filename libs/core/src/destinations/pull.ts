import { z } from 'zod';
import type { DestinationType } from './destination-type.js';

export const PULL_ADDRESS = 'pull:';

const schema = z.strictObject({ type: z.literal('pull') });

export type PullFields = z.infer<typeof schema>;

export const pull = {
  title: 'Pull',
  schema,
  accessSteps: [
    'Save the endpoint, and create a pull key for it. The key is shown only once.',
    'With that key, POST {"limit": 100, "wait": 20} to /api/webhooks/<id>/pull, in a loop. Each delivery has a body and a receipt.',
    'Handle each delivery, then POST {"receipts": [...]} to /api/webhooks/<id>/ack within the endpoint\'s timeout.',
  ],
  batch: { events: 1, bytes: Infinity },
  addressOf: (): string => PULL_ADDRESS,
  serversOf: (): [] => [],
} satisfies DestinationType<PullFields>;
