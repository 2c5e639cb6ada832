import { createHmac, hash, randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { EntityManager } from 'typeorm';
import { Settings, isSameSecret, type OidcSettings } from '#core';
import { AuditEntry, addSignIn, findSignIns, removeSignIn, type SignIn } from '#store';
import { BatchedLookups } from '../access/batched-lookups.js';
import { hasExpired, type Key } from '../access/caller.js';
import { printable, roleOf } from './claims.js';
import type { Person } from './provider.js';
import { SignInRefusal } from './refusal-page.js';
import { SignInCookies } from './sign-in-cookies.js';

export const SIGN_IN_TOKEN = /^hls_[\da-f]{48}$/;
const ID_PREFIX = 'signin_';
const MOST_GROUPS_LOGGED = 20;

export const isSignIn = ({ id }: Key): boolean => id.startsWith(ID_PREFIX);

const hashOf = (secret: string): Buffer => hash('sha256', secret, 'buffer');

function tokenOf(secret: string): string {
  return `hls_${createHmac('sha256', secret).update('token').digest('hex').slice(0, 48)}`;
}

/**
 * Staff's sign-ins. A call needs both halves of one: a secret in a cookie, which no script can read, and a token in the
 * Authorization header, which no other site can send. So the cookie adds nothing to a call with a portal token or none.
 */
@Injectable()
export class SignIns {
  /** Nothing is cached, so a sign-out holds in every process at once. */
  private readonly lookups = BatchedLookups.byHash((hashes) => findSignIns(this.db, hashes));

  constructor(
    private readonly db: EntityManager,
    private readonly settings: Settings,
    private readonly cookies: SignInCookies,
  ) {}

  /** Replaces the browser's sign-in, and gives the new token. */
  async begin(reply: FastifyReply, person: Person, oidc: OidcSettings): Promise<string> {
    const groups = person.groups.filter((group) => roleOf([group], oidc));
    if (groups.length === 0) {
      const seen = JSON.stringify(person.groups.slice(0, MOST_GROUPS_LOGGED).map(printable));
      const cause = `the claim ${oidc.groupsClaim} gave ${seen}, and none of these has a role`;
      throw new SignInRefusal('no_role', cause, person.name);
    }
    const secret = randomBytes(32).toString('base64url');
    const signIn = {
      id: ID_PREFIX + randomBytes(12).toString('hex'),
      hash: hashOf(secret),
      issuer: oidc.issuer,
      user: person.name,
      groups,
      expiresAt: new Date(Date.now() + oidc.signInLifetimeMs),
    };
    await this.db.transaction(async (transaction) => {
      await this.remove(transaction, reply.request);
      await addSignIn(transaction, signIn);
      await audit(transaction, reply.request, signIn, {
        action: 'sign_in.create',
        target: person.subject,
        status: 201,
      });
    });
    this.cookies.keepSecret(reply, secret, oidc.signInLifetimeMs);
    return tokenOf(secret);
  }

  /** The role follows the present settings, so a group that is taken out of them loses its access. */
  async identify(request: FastifyRequest, token: string): Promise<Key | null> {
    const { oidc } = this.settings.access;
    const secret = oidc && this.cookies.secretIn(request);
    if (!secret || !isSameSecret(token, tokenOf(secret))) return null;
    const signIn = await this.lookups.find(hashOf(secret).toString('hex'));
    if (signIn?.issuer !== oidc.issuer || hasExpired(signIn)) return null;
    const { id, user, groups, expiresAt } = signIn;
    const role = roleOf(groups, oidc);
    return role ? { id, name: user, user, role, tenant: null, expiresAt } : null;
  }

  async end(reply: FastifyReply): Promise<void> {
    this.cookies.dropSecret(reply);
    const secret = this.cookies.secretIn(reply.request);
    // Anyone can send a cookie, so only a real one is worth a connection of its own.
    if (!secret || !(await this.lookups.find(hashOf(secret).toString('hex')))) return;
    await this.db.transaction((transaction) => this.remove(transaction, reply.request));
  }

  private async remove(transaction: EntityManager, request: FastifyRequest): Promise<void> {
    const secret = this.cookies.secretIn(request);
    const ended = secret && (await removeSignIn(transaction, hashOf(secret)));
    if (ended) {
      await audit(transaction, request, ended, { action: 'sign_in.end', target: ended.id, status: 204 });
    }
  }
}

async function audit(
  db: EntityManager,
  { ip: address }: FastifyRequest,
  { id: keyId, user }: SignIn,
  entry: Pick<AuditEntry, 'action' | 'target' | 'status'>,
): Promise<void> {
  await db.insert(AuditEntry, { ...entry, keyId, keyName: user, user, address, fields: [] });
}
