// What the destinations at AWS share: the region, the way to it, and the credentials.
import { z } from 'zod';
import { secretField, type Server } from './destination-type.js';

/** Strict, since it becomes part of a host name, and other names under amazonaws.com belong to AWS's customers. */
const AWS_REGION = /^([a-z]{2}|eusc)(-[a-z]+){1,2}-\d{1,2}$/;
const ROLE_ARN = /^arn:aws[a-z-]*:iam::\d{12}:role\/[\w+=,.@/-]{1,576}$/;
/** Such a key works only with a session token, and only for hours. */
const TEMPORARY_KEY = /^ASIA[A-Z0-9]{16}$/;

export const regionField = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[a-z0-9]([a-z0-9-]{0,38}[a-z0-9])?$/, 'must be the code of a region, such as eu-west-1');

export const accessFields = {
  access_key_id: z
    .string()
    .trim()
    .regex(/^[\w.:@+=-]{1,128}$/, 'must be the ID of an access key, such as AKIAIOSFODNN7EXAMPLE')
    .meta({ title: 'Access key ID' })
    .optional(),
  secret_access_key: secretField('Secret access key')
    .trim()
    .regex(/^\S*$/, 'must not hold spaces')
    .optional(),
  role_arn: z
    .string()
    .trim()
    .regex(ROLE_ARN, 'must be the ARN of a role, such as arn:aws:iam::123456789012:role/webhooks')
    .meta({ title: 'Role ARN', description: 'A role to assume, in place of an access key.' })
    .optional(),
  endpoint: z
    .string()
    .trim()
    .max(255, 'must be at most 255 characters')
    .refine(
      (text) => plainUrl(text)?.pathname === '/',
      'must be a URL with no path, such as https://example.com',
    )
    .overwrite((text) => plainUrl(text)?.origin ?? text)
    .meta({ title: 'Endpoint', description: 'Only for a compatible service that is not AWS.' })
    .optional(),
};

export type AwsAccess = z.infer<z.ZodObject<typeof accessFields>>;

/** Where a destination's requests go. */
export interface AwsTarget {
  /** The first part of AWS's host name for it. */
  service: 'sqs' | 'events' | 's3';
  region: string;
  /** A server that the customer chose in place of AWS's, and the field that names it. */
  custom?: { origin: string; field: string };
}

/** A field, and what is wrong with it. */
export type Fault = [field: string, message: string];

export function isAwsRegion(text: string): boolean {
  return AWS_REGION.test(text);
}

export function awsOrigin(service: AwsTarget['service'], region: string): string {
  if (!isAwsRegion(region)) throw new Error('The region is not one of AWS.');
  const suffix = region.startsWith('cn-') ? 'com.cn' : region.startsWith('eusc-') ? 'eu' : 'com';
  return `https://${service}.${region}.amazonaws.${suffix}`;
}

export function customEndpoint({ endpoint }: AwsAccess): AwsTarget['custom'] {
  return endpoint === undefined ? undefined : { origin: endpoint, field: 'endpoint' };
}

export function serversAt({ service, region, custom }: AwsTarget): (Server & { field: string })[] {
  const { protocol, hostname, port } = new URL(custom?.origin ?? awsOrigin(service, region));
  const secure = protocol === 'https:';
  const host = hostname.replace(/^\[|\]$/g, '');
  return [{ field: custom?.field ?? 'region', host, port: Number(port || (secure ? 443 : 80)), secure }];
}

/** An HTTP or HTTPS URL with no credentials, query or fragment. */
export function plainUrl(text: string): URL | undefined {
  if (!/^https?:\/\/[^\s\\?#@]+$/i.test(text) || !URL.canParse(text)) return undefined;
  return new URL(text);
}

/** Checks the fields together, once each is right by itself. */
export function crossCheck<Fields extends AwsAccess>(
  targetOf: (fields: Fields) => AwsTarget,
  ownFaultOf?: (fields: Fields) => Fault | undefined,
): (fields: Fields, context: z.RefinementCtx) => void {
  return (fields, context) => {
    if (context.issues.length > 0) return;
    const fault = ownFaultOf?.(fields) ?? accessFault(fields, targetOf(fields));
    if (fault) context.addIssue({ code: 'custom', path: [fault[0]], message: fault[1] });
  };
}

/** For a destination whose URL or ARN may name the region too. */
export function regionFault(
  given: string | undefined,
  named: string | undefined,
  field: string,
): Fault | undefined {
  if (!given && !named) return ['region', `is required, since ${field} does not name one`];
  return given && named && given !== named ? ['region', `is not ${named}, which ${field} names`] : undefined;
}

function accessFault(access: AwsAccess, { region, custom }: AwsTarget): Fault | undefined {
  const { access_key_id: id, secret_access_key: secret, role_arn: role } = access;
  if (!custom && !isAwsRegion(region)) return ['region', 'must be a region of AWS, such as eu-west-1'];
  if (role) {
    if (id || secret) return ['role_arn', 'cannot go with an access key; give one or the other'];
    return custom && ['role_arn', `is only for AWS itself, but ${custom.field} names another server`];
  }
  if (!id) return ['access_key_id', 'is required, unless a role is given'];
  if (!secret) return ['secret_access_key', 'is required with an access key'];
  if (TEMPORARY_KEY.test(id)) {
    return ['access_key_id', "is a temporary key; give an IAM user's key, or a role"];
  }
  return undefined;
}

/** The steps that follow a destination's own, which makes the policy. */
export const GRANT_STEPS = [
  'Attach the policy to a new IAM user, create an access key for that user, and enter the key here.',
  'Or, where roles are offered, attach it to a role and enter its ARN. Its trust policy must allow sts:AssumeRole to the principal shown, on the condition that sts:ExternalId is the external ID shown.',
];
