import { z } from 'zod';
import {
  GRANT_STEPS,
  accessFields,
  crossCheck,
  customEndpoint,
  regionFault,
  regionField,
  serversAt,
  type AwsTarget,
} from './aws.js';
import type { DestinationType } from './destination-type.js';

/** For one `PutEvents`, whose entries must come to less than 1 MiB. */
export const EVENTBRIDGE_LIMITS = { events: 10, bytes: 1024 * 1024 - 1 };

const BUS = /^(?:arn:aws[a-z-]*:events:([a-z0-9-]{1,40}):\d{12}:event-bus\/)?([\w.-]{1,256})$/;

const fields = z.strictObject({
  type: z.literal('eventbridge'),
  event_bus: z
    .string()
    .trim()
    .regex(BUS, 'must be the name or the ARN of an event bus')
    .meta({ title: 'Event bus', description: 'Its name or its ARN.' }),
  region: regionField.meta({ title: 'Region', description: 'Not needed with an ARN.' }).optional(),
  source: z
    .string()
    .trim()
    .regex(/^[!-~]{1,256}$/, 'must be 1 to 256 ASCII characters, with no spaces')
    .refine((source) => !/^aws\./i.test(source), "must not start with aws., which is for AWS's own events")
    .meta({ title: 'Source', description: "Each event's source, for your rules to match." })
    .default('hookline'),
  ...accessFields,
});

export type EventBridgeFields = z.infer<typeof fields>;

export const eventbridge = {
  title: 'Amazon EventBridge',
  schema: fields.superRefine(
    crossCheck<EventBridgeFields>(eventBridgeTarget, (given) =>
      regionFault(given.region, busOf(given).region, 'event_bus'),
    ),
  ),
  accessSteps: [
    'Create an IAM policy that allows events:PutEvents and events:DescribeEventBus on the event bus. The second checks that it exists, since EventBridge drops events for a missing bus without an error.',
    ...GRANT_STEPS,
  ],
  batch: EVENTBRIDGE_LIMITS,
  addressOf: (given): string => {
    const { region, custom } = eventBridgeTarget(given);
    return `eventbridge://${custom ? new URL(custom.origin).host : region}/${busOf(given).name}`;
  },
  serversOf: (given) => serversAt(eventBridgeTarget(given)),
} satisfies DestinationType<EventBridgeFields>;

export function eventBridgeTarget(given: EventBridgeFields): AwsTarget {
  return {
    service: 'events',
    region: busOf(given).region ?? given.region ?? '',
    custom: customEndpoint(given),
  };
}

function busOf({ event_bus: bus }: EventBridgeFields): { region?: string; name?: string } {
  const [, region, name] = BUS.exec(bus) ?? [];
  return { region, name };
}
