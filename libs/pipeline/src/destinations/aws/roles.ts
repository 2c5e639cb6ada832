// The only use of Hookline's own AWS identity.
import { randomUUID } from 'node:crypto';
import { AssumeRoleCommand, STSClient } from '@aws-sdk/client-sts';
import { LRUCache } from 'lru-cache';
import type { EntityManager } from 'typeorm';
import { MINUTE, SECOND } from '#core';
import { reasonOf } from '#runtime';
import type { Sender } from '#sender';
import { SetupFault, type ClientContext } from '../services/service-client.js';
import { KnownFailure, awsErrorOf, failureOf, type AwsService } from './aws-failures.js';
import { externalIdOf } from './external-id.js';
import { GuardedHandler } from './guarded-handler.js';

export interface Credentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
  expiration?: Date;
}

const STS: AwsService = { title: 'AWS STS', errors: {} };
const STS_TIMEOUT_MS = 10 * SECOND;
/** The shortest that STS gives, so that a change to a role's trust soon takes effect. */
const SESSION_SECONDS = 900;
/** A client asks again 5 minutes before its credentials expire, and must get new ones then. */
const RENEWED_AHEAD_MS = 6 * MINUTE;
/** Even a failure is kept this long, since all tenants share the operator's quota at STS. */
const SHORTEST_KEPT_MS = 2 * SECOND;
const MOST_SESSIONS = 10_000;

const bySender = new WeakMap<Sender, Roles>();

/** A process has one, so that its own credentials are looked up once. */
export function rolesOf({ sender, settings, db }: ClientContext): Roles {
  let roles = bySender.get(sender);
  if (!roles) {
    const requestHandler = new GuardedHandler(sender, {
      timeoutMs: STS_TIMEOUT_MS,
      userAgent: settings.userAgent,
    });
    // Its credentials, region and address are the operator's, found as the SDK finds them.
    roles = new Roles(new STSClient({ requestHandler, maxAttempts: 1 }), db);
    bySender.set(sender, roles);
  }
  return roles;
}

/** Assumes tenants' roles. All of a tenant's webhooks share a role's session. */
class Roles {
  private readonly sessions = new LRUCache<string, Promise<Credentials>>({ max: MOST_SESSIONS });

  constructor(
    private readonly sts: STSClient,
    private readonly db: EntityManager,
  ) {}

  /** @throws KnownFailure if the role or STS is the cause. Anything else is for the operator to mend. */
  credentialsFor(tenant: string, role: string): Promise<Credentials> {
    const key = JSON.stringify([tenant, role]);
    const kept = this.sessions.get(key);
    if (kept) return kept;
    const session = this.open(tenant, role);
    this.sessions.set(key, session);
    const keepUntil = (time: number): void =>
      void this.sessions.set(key, session, { ttl: Math.max(time - Date.now(), SHORTEST_KEPT_MS) });
    session.then(
      ({ expiration }) => keepUntil(expiration.getTime() - RENEWED_AHEAD_MS),
      () => keepUntil(0),
    );
    return session;
  }

  private async open(tenant: string, role: string): Promise<Required<Credentials>> {
    const credentials = await this.assume(role, await externalIdOf(this.db, tenant));
    if (!credentials) {
      const message =
        'The role does not exist, or its trust policy does not let the sender assume it with your external ID.';
      throw new KnownFailure({ code: 'service.denied', message });
    }
    // Any tenant could name a role that opens without the right ID, such as one of the operator's own.
    const others = [undefined, await externalIdOf(this.db, randomUUID())];
    if ((await Promise.all(others.map((id) => this.assume(role, id)))).some(Boolean)) {
      const message =
        'The role can be assumed without your external ID, so it was not used. Its trust policy must require that ID.';
      throw new KnownFailure({ code: 'service.misconfigured', message });
    }
    return credentials;
  }

  /** Undefined only if STS denies it. */
  private async assume(
    role: string,
    externalId: string | undefined,
  ): Promise<Required<Credentials> | undefined> {
    // By itself, so that a denial of Hookline's own sign-in is not taken for the role's.
    await this.sts.config
      .credentials()
      .catch((error: unknown) => Promise.reject(cannotCallSts(reasonOf(error))));
    try {
      const { Credentials: given } = await this.sts.send(
        new AssumeRoleCommand({
          RoleArn: role,
          RoleSessionName: 'hookline',
          ExternalId: externalId,
          DurationSeconds: SESSION_SECONDS,
        }),
      );
      const { AccessKeyId: accessKeyId, SecretAccessKey: secretAccessKey } = given ?? {};
      const { SessionToken: sessionToken, Expiration: expiration } = given ?? {};
      if (!accessKeyId || !secretAccessKey || !sessionToken || !expiration) {
        throw new Error('STS gave no credentials.');
      }
      return { accessKeyId, secretAccessKey, sessionToken, expiration };
    } catch (thrown) {
      const error = awsErrorOf(thrown);
      if (error?.name === 'AccessDenied') return undefined;
      // Its words are left out, since they can describe the operator's account.
      const failure = error && failureOf(STS, { name: error.name, status: error.status });
      if (failure?.code === 'service.throttled' || failure?.code === 'service.unavailable') {
        throw new KnownFailure(failure);
      }
      throw cannotCallSts(failure?.message ?? reasonOf(thrown));
    }
  }
}

function cannotCallSts(reason: string): SetupFault {
  return new SetupFault(
    `Hookline could not call STS. Check its own AWS credentials, region and network. ${reason}`,
  );
}
