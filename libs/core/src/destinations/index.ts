import { z } from 'zod';
import type { DestinationType } from './destination-type.js';
import { eventbridge } from './eventbridge.js';
import { kafka } from './kafka.js';
import { pull } from './pull.js';
import { rabbitmq } from './rabbitmq.js';
import { s3 } from './s3.js';
import { sqs } from './sqs.js';

export * from './aws.js';
export * from './destination-type.js';
export * from './eventbridge.js';
export * from './kafka.js';
export * from './pull.js';
export * from './rabbitmq.js';
export * from './s3.js';
export * from './sqs.js';

const TYPES = { pull, sqs, eventbridge, s3, kafka, rabbitmq };

export type DestinationName = keyof typeof TYPES;
export const DESTINATION_NAMES = Object.keys(TYPES) as DestinationName[];

/** A webhook's `destination`, which it has in place of a URL. */
export const destinationFields = z.discriminatedUnion(
  'type',
  [pull.schema, sqs.schema, eventbridge.schema, s3.schema, kafka.schema, rabbitmq.schema],
  `must have a type, which is one of ${DESTINATION_NAMES.join(', ')}`,
);
export type DestinationFields = z.infer<typeof destinationFields>;

export function destinationType(name: DestinationName): DestinationType<DestinationFields> {
  return TYPES[name];
}
