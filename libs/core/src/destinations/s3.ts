import { z } from 'zod';
import type { DestinationType } from './destination-type.js';

const schema = z.strictObject({ type: z.literal('s3') });

export type S3Fields = z.infer<typeof schema>;

export const s3 = {
  title: 'Amazon S3',
  schema,
  accessSteps: [],
  batch: { events: 1, bytes: Infinity },
  addressOf: (): string => 's3:',
  serversOf: (): [] => [],
} satisfies DestinationType<S3Fields>;
