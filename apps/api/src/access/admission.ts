import { Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyAdapter } from '@nestjs/platform-fastify';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { MINUTE, SECOND } from '#core';
import { Problem } from '../http/problem.js';
import { CallQueue, type Place } from './call-queue.js';
import { CallRates } from './call-rates.js';
import { Caller, onceEnded, type Key } from './caller.js';
import { Keyring } from './keyring.js';
import { checkAccess, takesTurn, type Rule } from './rules.js';

const KIB = 1024;
const MIB = 1024 * KIB;

/** A call that takes a turn can have a large answer, so these are counted. */
const OPEN_CALLS = { total: Infinity, perTenant: 8, waitingPerTenant: 200 };
/** The others are many and mostly small, so their bytes are counted. */
const OPEN_BYTES = { total: Infinity, perTenant: 16 * MIB, waitingPerTenant: 500 };
const BYTES_PER_CALL = 8 * KIB;

/**
 * Parsing and presenting take time in proportion to size. So a call that was large keeps its place after it has ended,
 * which holds a tenant to this rate for each of its places.
 */
const PACE = { bytesPerSecond: MIB, freeBytes: 64 * KIB };

const TIME_TO_READ_ANSWER_MS = MINUTE;

/** A tenant's call, from its headers until its answer has been read. */
interface OpenCall {
  place: Place;
  isCountedInBytes: boolean;
  /** Of its body and its answer. */
  bytes: number;
  readDeadline?: NodeJS.Timeout;
}

/** Checks a call's key before its body is read, and bounds what a tenant's open calls hold in memory. */
@Injectable()
export class Admission implements OnModuleInit {
  private readonly byCount = new CallQueue(OPEN_CALLS);
  private readonly byBytes = new CallQueue(OPEN_BYTES);
  private readonly open = new WeakMap<FastifyRequest, OpenCall>();

  constructor(
    private readonly host: HttpAdapterHost<FastifyAdapter>,
    private readonly keyring: Keyring,
    private readonly rates: CallRates,
  ) {}

  onModuleInit(): void {
    this.host.httpAdapter
      .getInstance()
      .addHook('onRequest', (request, reply) => this.admit(request, reply))
      .addHook('preValidation', (request, _reply, done) => {
        if (Buffer.isBuffer(request.body)) this.addBytes(request, request.body);
        done();
      })
      .addHook('onSend', (request, _reply, answer, done) => {
        if (typeof answer === 'string' || Buffer.isBuffer(answer)) this.awaitReading(request, answer);
        done();
      });
  }

  private async admit(request: FastifyRequest, reply: FastifyReply): Promise<void> {
    const { rule } = request.routeOptions.config as { rule?: Rule };
    if (!rule) return;
    const key = await this.keyOf(request.headers.authorization);
    checkAccess(key, rule);
    Object.assign(request, { caller: new Caller(key) });
    if (key.tenant === null) return;
    if (rule.access !== 'publish') await this.rates.countCall(key.tenant);

    const isCountedInBytes = !takesTurn(rule);
    const place = isCountedInBytes
      ? this.byBytes.enter(key.tenant, BYTES_PER_CALL + mostBodyBytesOf(request))
      : this.byCount.enter(key.tenant);
    const call = { place, isCountedInBytes, bytes: 0 };
    this.open.set(request, call);
    onceEnded(reply, () => this.end(request, call));
    await place.admitted;
  }

  private async keyOf(authorization = ''): Promise<Key> {
    const secret = /^Bearer +(.+)$/i.exec(authorization)?.[1];
    if (secret === undefined) throw new Problem(401, 'send the header Authorization: Bearer <key>');
    const key = await this.keyring.identify(secret);
    if (!key) throw new Problem(401, 'the key is not valid');
    if (key.expiresAt && key.expiresAt.getTime() <= Date.now()) throw new Problem(401, 'the key has expired');
    return key;
  }

  private addBytes(request: FastifyRequest, { length }: Buffer | string): OpenCall | undefined {
    const call = this.open.get(request);
    if (!call) return undefined;
    call.bytes += length;
    if (call.isCountedInBytes) call.place.resize(BYTES_PER_CALL + call.bytes);
    return call;
  }

  private awaitReading(request: FastifyRequest, answer: Buffer | string): void {
    const call = this.addBytes(request, answer);
    if (call) call.readDeadline ??= setTimeout(() => request.socket.destroy(), TIME_TO_READ_ANSWER_MS);
  }

  private end(request: FastifyRequest, { place, isCountedInBytes, bytes, readDeadline }: OpenCall): void {
    this.open.delete(request);
    clearTimeout(readDeadline);
    if (isCountedInBytes || bytes <= PACE.freeBytes) place.leave();
    else setTimeout(() => place.leave(), (bytes / PACE.bytesPerSecond) * SECOND).unref();
  }
}

/** A chunked body may be as long as its route allows. */
function mostBodyBytesOf({ headers, routeOptions: { bodyLimit } }: FastifyRequest): number {
  return headers['transfer-encoding']
    ? bodyLimit
    : Math.min(Number(headers['content-length'] ?? 0), bodyLimit);
}
