import { Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyAdapter } from '@nestjs/platform-fastify';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Preconditions } from '../http/etags.js';
import { Problem } from '../http/problem.js';
import { Authenticator } from './authenticator.js';
import { CallQueue, type CallLimits } from './call-queue.js';
import { CallRates } from './call-rates.js';
import { Caller, onceEnded } from './caller.js';
import { BYTES_PER_CALL, OpenCall } from './open-call.js';
import { checkAccess, type Rule } from './rules.js';

/** Most calls can have a large answer, whose size is not known in advance, so only a few may be open. */
const OPEN_CALLS: CallLimits = { total: Infinity, perTenant: 8, waitingPerTenant: 200, excessStatus: 429 };
/** Publishes are many and mostly small, so they count by bytes. A publisher knows to repeat a 503. */
const OPEN_BYTES: CallLimits = {
  total: Infinity,
  perTenant: 16 * 1024 * 1024,
  waitingPerTenant: 500,
  excessStatus: 503,
};

/** Checks a call's key before its body is read, and bounds what a tenant's open calls hold in memory. */
@Injectable()
export class Admission implements OnModuleInit {
  private readonly publishes = new CallQueue(OPEN_BYTES);
  /** A poll is open for long and holds little, and a consumer must not rest after a large response. */
  private readonly pulls = new CallQueue({ ...OPEN_BYTES, excessStatus: 429 });
  /** They have places of their own, so that a receiver that hangs does not stop its tenant's other calls. */
  private readonly testSends = new CallQueue(OPEN_CALLS);
  private readonly otherCalls = new CallQueue(OPEN_CALLS);
  private readonly open = new WeakMap<FastifyRequest, OpenCall>();

  constructor(
    private readonly host: HttpAdapterHost<FastifyAdapter>,
    private readonly authenticator: Authenticator,
    private readonly rates: CallRates,
  ) {}

  onModuleInit(): void {
    this.host.httpAdapter
      .getInstance()
      .addHook('onRequest', (request, reply) => this.admit(request, reply))
      .addHook('preValidation', (request, _reply, done) => {
        this.open.get(request)?.onRead(request.body);
        done();
      })
      .addHook('onSend', (request, _reply, answer, done) => {
        this.open.get(request)?.onAnswer(answer);
        done();
      });
  }

  private async admit(request: FastifyRequest, reply: FastifyReply): Promise<void> {
    // Fastify would read the body first.
    if (request.is404) throw new Problem(404, 'there is no such route');
    const { rule } = request.routeOptions.config as { rule?: Rule };
    if (!rule) return;
    const key = await this.authenticator.require(request);
    checkAccess(key, rule);
    // The only routes that let a pull key in name their webhook as `id`.
    if (key.webhookId && key.webhookId !== (request.params as { id?: string }).id) {
      throw new Problem(404, 'there is no such endpoint');
    }
    Object.assign(request, { caller: new Caller(key, new Preconditions(request.headers)) });
    if (key.tenant === null) return;
    const byBytes = { publish: this.publishes, pull: this.pulls }[rule.access as string];
    if (rule.access === 'pull') await this.rates.countPullCall(key.tenant);
    else if (rule.access !== 'publish') await this.rates.countCall(key.tenant);

    const place = byBytes
      ? byBytes.enter(key.tenant, { size: BYTES_PER_CALL + mostBodyBytesOf(request) })
      : (rule.isTestSend ? this.testSends : this.otherCalls).enter(key.tenant);
    const call = new OpenCall(place, byBytes !== undefined, request.socket);
    this.open.set(request, call);
    onceEnded(reply, () => call.onCallerDone());
    await place.admitted;
  }
}

/** A chunked body may be as long as its route allows. */
function mostBodyBytesOf({ headers, routeOptions: { bodyLimit } }: FastifyRequest): number {
  return headers['transfer-encoding']
    ? bodyLimit
    : Math.min(Number(headers['content-length'] ?? 0), bodyLimit);
}
