import { z } from 'zod';
import {
  GRANT_STEPS,
  accessFields,
  awsOrigin,
  crossCheck,
  customEndpoint,
  isAwsRegion,
  plainUrl,
  regionFault,
  regionField,
  serversAt,
  type AwsTarget,
} from './aws.js';
import type { DestinationType } from './destination-type.js';

/** For one `SendMessageBatch`. The bytes are also the most for one message, with its attributes. */
export const SQS_LIMITS = { events: 10, bytes: 1024 * 1024 };

const QUEUE_ARN = /^arn:aws[a-z-]*:sqs:([a-z0-9-]+):(\d{12}):([\w.-]+)$/;
const AWS_HOST = /^(?:sqs\.([a-z0-9-]+)|(?:([a-z0-9-]+)\.)?queue)\.amazonaws\.(?:com|com\.cn|eu)$/;
const AWS_PATH = /^\/\d{12}\/([\w-]{1,80}|[\w-]{1,75}\.fifo)$/;
const ANY_PATH = /^(\/[\w.-]+)+$/;

const fields = z.strictObject({
  type: z.literal('sqs'),
  queue_url: z
    .string()
    .trim()
    .max(512, 'must be at most 512 characters')
    .overwrite(asQueueUrl)
    .refine(
      isQueueUrl,
      "must be a queue's URL or ARN, such as https://sqs.eu-west-1.amazonaws.com/123456789012/orders",
    )
    .meta({ title: 'Queue URL', description: 'Or its ARN. The name of a FIFO queue ends in .fifo.' }),
  region: regionField.meta({ title: 'Region', description: 'Only if the URL does not name it.' }).optional(),
  ...accessFields,
});

export type SqsFields = z.infer<typeof fields>;

export const sqs = {
  title: 'Amazon SQS',
  schema: fields.superRefine(
    crossCheck<SqsFields>(sqsTarget, ({ region, queue_url: url }) =>
      regionFault(region, regionIn(url), 'queue_url'),
    ),
  ),
  accessSteps: [
    'Create an IAM policy that allows sqs:SendMessage on the queue. If a KMS key of yours encrypts it, also allow kms:GenerateDataKey and kms:Decrypt on that key.',
    ...GRANT_STEPS,
  ],
  batch: SQS_LIMITS,
  addressOf: (given): string => given.queue_url,
  serversOf: (given) => serversAt(sqsTarget(given)),
} satisfies DestinationType<SqsFields>;

export function sqsTarget(given: SqsFields): AwsTarget {
  const named = regionIn(given.queue_url);
  const inUrl = named ? undefined : { origin: new URL(given.queue_url).origin, field: 'queue_url' };
  return { service: 'sqs', region: named ?? given.region ?? '', custom: customEndpoint(given) ?? inUrl };
}

function asQueueUrl(text: string): string {
  const [, region = '', account, name] = QUEUE_ARN.exec(text) ?? [];
  if (isAwsRegion(region)) return `${awsOrigin('sqs', region)}/${account}/${name}`;
  return plainUrl(text)?.href.replace(/\/$/, '') ?? text;
}

function isQueueUrl(text: string): boolean {
  const url = plainUrl(text);
  return url !== undefined && (regionIn(text) ? AWS_PATH : ANY_PATH).test(url.pathname);
}

/** Undefined unless the host is AWS's own. Its older names end in `queue.amazonaws.com`. */
function regionIn(queueUrl: string): string | undefined {
  const match = AWS_HOST.exec(new URL(queueUrl).host);
  const region = match ? (match[1] ?? match[2] ?? 'us-east-1') : '';
  return isAwsRegion(region) ? region : undefined;
}
