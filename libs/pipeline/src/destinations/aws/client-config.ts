import { awsOrigin, type AwsAccess, type AwsTarget } from '#core';
import type { ClientContext } from '../services/service-client.js';
import { KnownFailure } from './aws-failures.js';
import { GuardedHandler } from './guarded-handler.js';
import type { Credentials } from './roles.js';

// On Node 20 the SDK warns of its later versions, in lines that are not JSON. Hookline's version of it is pinned.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';

const unset = (): Promise<undefined> => Promise.resolve(undefined);

/** The SDK would look for each of these in the environment or in ~/.aws, which are the operator's. */
const NOTHING_AMBIENT = {
  authSchemePreference: [] as string[],
  defaultsMode: 'standard',
  // Or one response with a wild date would keep the client from signing.
  disableClockSkewCorrection: true,
  maxAttempts: 1,
  retryMode: 'standard',
  sigv4aSigningRegionSet: unset,
  useDualstackEndpoint: false,
  useFipsEndpoint: false,
  userAgentAppId: unset,
} as const;

type ClientConfig = typeof NOTHING_AMBIENT & {
  region: string;
  endpoint: string;
  credentials: () => Promise<Credentials>;
  requestHandler: GuardedHandler;
};

/** The whole configuration of a tenant's client. */
export function clientConfig(access: AwsAccess, target: AwsTarget, context: ClientContext): ClientConfig {
  const { sender, settings, tenant, timeoutMs } = context;
  return {
    ...NOTHING_AMBIENT,
    region: target.region,
    endpoint: target.custom?.origin ?? settings.awsEndpoint ?? awsOrigin(target.service, target.region),
    credentials: () => credentialsOf(access, target, context),
    requestHandler: new GuardedHandler(sender, { tenant, timeoutMs, userAgent: settings.userAgent }),
  };
}

async function credentialsOf(
  access: AwsAccess,
  { custom }: AwsTarget,
  context: ClientContext,
): Promise<Credentials> {
  const { access_key_id: accessKeyId = '', secret_access_key: secretAccessKey = '', role_arn: role } = access;
  if (role === undefined) return { accessKeyId, secretAccessKey };
  // A role's credentials never go to a server that a tenant chose.
  if (!context.settings.awsPrincipal || custom) {
    const message = 'The sender does not assume roles, so nothing was sent.';
    throw new KnownFailure({ code: 'blocked.role_not_allowed', message });
  }
  const { rolesOf } = await import('./roles.js');
  return rolesOf(context).credentialsFor(context.tenant, role);
}
