import { z } from 'zod';
import {
  GRANT_STEPS,
  accessFields,
  crossCheck,
  customEndpoint,
  regionField,
  serversAt,
  type AwsTarget,
} from './aws.js';
import type { DestinationType } from './destination-type.js';

const BUCKET = /^(?!.*\.\.)(?!\d+(\.\d+){3}$)[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$/;
/** These names stand for other kinds of storage, which have hosts and ways to sign of their own. */
const OTHER_KINDS = /(--(x|xa|op|ol|table)-s3|\.mrap)$/;
const MAX_PREFIX_BYTES = 256;

const fields = z.strictObject({
  type: z.literal('s3'),
  bucket: z
    .string()
    .trim()
    .overwrite((text) => /^(?:s3:\/\/|arn:aws[a-z-]*:s3:::)?([^/]*)\/?$/.exec(text)?.[1] ?? text)
    .regex(BUCKET, "must be a bucket's name alone, such as acme-events; a folder goes in prefix")
    .refine((name) => !OTHER_KINDS.test(name), 'must be a general purpose bucket')
    .meta({ title: 'Bucket' }),
  region: regionField.meta({ title: 'Region', description: "The bucket's, such as eu-west-1." }),
  prefix: z
    .string()
    .trim()
    .overwrite((text) => text.replace(/^\/|\/$/g, ''))
    .refine(
      (text) => Buffer.byteLength(text) <= MAX_PREFIX_BYTES,
      `must be at most ${MAX_PREFIX_BYTES} bytes`,
    )
    .refine(isFolder, 'must be a folder such as webhooks/live, with no part that is empty, . or ..')
    .refine((text) => !/[\\\p{C}]/u.test(text), 'must not hold backslashes or control characters')
    .meta({ title: 'Prefix', description: 'The folder to write in, such as webhooks/live.' })
    .optional(),
  ...accessFields,
});

export type S3Fields = z.infer<typeof fields>;

export const s3 = {
  title: 'Amazon S3',
  schema: fields.superRefine(crossCheck<S3Fields>(s3Target)),
  accessSteps: [
    'Create an IAM policy that allows s3:PutObject on arn:aws:s3:::BUCKET/PREFIX/*. If a KMS key of yours encrypts the bucket, also allow kms:GenerateDataKey on that key.',
    ...GRANT_STEPS,
  ],
  batch: { events: 1, bytes: Infinity },
  addressOf: ({ endpoint, bucket, prefix }): string =>
    `${endpoint ?? 's3:/'}/${bucket}${prefix ? `/${encodeURI(prefix)}` : ''}`,
  serversOf: (given) => serversAt(s3Target(given)),
} satisfies DestinationType<S3Fields>;

export function s3Target(given: S3Fields): AwsTarget {
  return { service: 's3', region: given.region, custom: customEndpoint(given) };
}

/** A URL would resolve `.` and `..`, and so lead out of the bucket. */
function isFolder(prefix: string): boolean {
  return prefix === '' || prefix.split('/').every((part) => !/^\.{0,2}$/.test(part));
}
