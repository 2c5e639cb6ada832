// STS's AssumeRole, with a function for each role's trust policy.
import { randomUUID } from 'node:crypto';
import { Gateway, awsError, type AwsRequest, type AwsResponse } from './gateway.js';

export const OPERATOR = { id: 'AKIAOPERATOREXAMPLE1', secret: 'the-secret-of-the-operator' };

interface Role {
  trusts(externalId: string | null): boolean;
  /** In place of the duration that is asked for. */
  seconds?: number;
  /** Those that it has given out. */
  keyIds: string[];
}

export class Sts {
  private readonly roles = new Map<string, Role>();
  gateway!: Gateway;

  /** `services` accepts the credentials that it gives out. */
  private constructor(private readonly services: Gateway) {}

  static async start(services: Gateway): Promise<Sts> {
    const sts = new Sts(services);
    sts.gateway = await Gateway.start((request) => sts.assumeRole(request));
    sts.gateway.secrets.set(OPERATOR.id, OPERATOR.secret);
    return sts;
  }

  createRole(trusts: Role['trusts'], seconds?: number): Role & { arn: string } {
    const role = { arn: `arn:aws:iam::123456789012:role/${randomUUID()}`, trusts, seconds, keyIds: [] };
    this.roles.set(role.arn, role);
    return role;
  }

  private assumeRole(request: AwsRequest): AwsResponse {
    const form = new URLSearchParams(request.body);
    const role = this.roles.get(form.get('RoleArn') ?? '');
    if (request.keyId !== OPERATOR.id || !role?.trusts(form.get('ExternalId'))) {
      return awsError(request, 403, 'AccessDenied', 'User: an-instance-of-the-operator is not authorized');
    }
    const [id, secret] = [randomUUID(), randomUUID()];
    role.keyIds.push(id);
    this.services.secrets.set(id, secret);
    const expiry = new Date(Date.now() + 1000 * (role.seconds ?? Number(form.get('DurationSeconds'))));
    return {
      body: `<AssumeRoleResponse><AssumeRoleResult><Credentials>
        <AccessKeyId>${id}</AccessKeyId><SecretAccessKey>${secret}</SecretAccessKey>
        <SessionToken>token-of-${id}</SessionToken><Expiration>${expiry.toISOString()}</Expiration>
      </Credentials></AssumeRoleResult></AssumeRoleResponse>`,
    };
  }
}
