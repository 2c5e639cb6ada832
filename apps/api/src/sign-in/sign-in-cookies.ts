import { hash } from 'node:crypto';
import type {} from '@fastify/cookie';
import { Injectable } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { MINUTE, SECOND, SecretBox, Settings } from '#core';
import type { Checks } from './provider.js';

const PENDING_MS = 10 * MINUTE;
/** Each tab may have one. Without a limit, they could grow past what a server takes as headers. */
const MOST_PENDING = 4;
const SECRET = 'sign-in';
const PENDING = 'pending-';

/** A sign-in that has gone to the provider. The browser holds it, encrypted, so any process can finish it. */
interface PendingSignIn extends Checks {
  screen: string;
}

@Injectable()
export class SignInCookies {
  constructor(
    private readonly settings: Settings,
    private readonly box: SecretBox,
  ) {}

  /** Hookline's address as the browser knows it. */
  baseOf({ protocol, host }: FastifyRequest): string {
    return this.settings.publicUrl ?? `${protocol}://${host}`;
  }

  secretIn(request: FastifyRequest): string | undefined {
    return this.allIn(request).get(SECRET);
  }

  keepSecret(reply: FastifyReply, secret: string, lifetimeMs: number): void {
    this.set(reply, SECRET, secret, lifetimeMs);
  }

  dropSecret(reply: FastifyReply): void {
    this.set(reply, SECRET, '', 0);
  }

  keepPending(reply: FastifyReply, pending: PendingSignIn): void {
    // A browser sends its oldest cookies first.
    const earlier = [...this.allIn(reply.request).keys()].filter((name) => name.startsWith(PENDING));
    for (const name of earlier.slice(0, 1 - MOST_PENDING)) this.set(reply, name, '', 0);
    const name = PENDING + pending.state;
    const sealed = this.box.seal(JSON.stringify({ ...pending, until: Date.now() + PENDING_MS }), name);
    this.set(reply, name, sealed.toString('base64url'), PENDING_MS);
  }

  /** Undefined unless this browser began a sign-in with this state a short while ago. */
  takePending(reply: FastifyReply, state: string): PendingSignIn | undefined {
    const name = PENDING + state;
    const json = this.box.open(Buffer.from(this.allIn(reply.request).get(name) ?? '', 'base64url'), name);
    if (json === undefined) return undefined;
    this.set(reply, name, '', 0);
    const pending = JSON.parse(json) as PendingSignIn & { until: number };
    return pending.until > Date.now() ? pending : undefined;
  }

  private allIn(request: FastifyRequest): Map<string, string> {
    const prefix = this.prefixFor(request);
    const cookies = Object.entries(request.server.parseCookie(request.headers.cookie ?? ''));
    const own = cookies.filter(([name]) => name.startsWith(prefix));
    return new Map(own.map(([name, value]) => [name.slice(prefix.length), value]));
  }

  private set(reply: FastifyReply, name: string, value: string, lifetimeMs: number): void {
    void reply.setCookie(this.prefixFor(reply.request) + name, value, {
      path: '/',
      httpOnly: true,
      // A strict cookie would not come back from the provider.
      sameSite: 'lax',
      secure: this.isSecure(reply.request),
      maxAge: Math.ceil(lifetimeMs / SECOND),
    });
  }

  /** With `__Host-`, no other subdomain can set the cookie. The hash keeps installations on one host apart. */
  private prefixFor(request: FastifyRequest): string {
    const installation = hash('sha256', this.baseOf(request)).slice(0, 8);
    return `${this.isSecure(request) ? '__Host-' : ''}hookline-${installation}-`;
  }

  private isSecure(request: FastifyRequest): boolean {
    return this.baseOf(request).startsWith('https:');
  }
}
