import { Injectable } from '@nestjs/common';
import { Any, EntityManager } from 'typeorm';
import { MINUTE, SECOND, Settings, diagnose, echoesChallenge, newChallenge, type Diagnosis } from '#core';
import { Destinations, Scheduler, Vault } from '#pipeline';
import { Log, reasonOf } from '#runtime';
import { Endpoint, changeEndpoints } from '#store';
import type { Caller } from '../access/caller.js';
import { Problem } from '../http/problem.js';
import { DirectSends } from './direct-sends.js';
import { findEndpoint } from './find-endpoint.js';
import type { Verification, Verifying } from './webhook.schemas.js';

/** How long a call that has saved a URL waits for its challenge. */
const FIRST_TRY_MS = 5 * SECOND;
const RELEASED_AT_ONCE = 100;

const NOT_NEEDED: Verification = { verified: true, response_status: null, diagnosis: null };

const NOT_ECHOED: Diagnosis = {
  summary: 'The receiver accepted the request, but did not echo the challenge.',
  advice:
    "Once the signature is verified, respond with the header webhook-challenge-response, set to the value of the request's webhook-challenge. Then verify the endpoint again.",
};

const URL_CHANGED: Diagnosis = {
  summary: 'The URL was changed while the challenge was under way.',
  advice: 'Verify the endpoint again.',
};

/** Challenges a tenant's new URL, and lets the webhook's deliveries go once it has echoed the challenge. */
@Injectable()
export class UrlVerifier {
  private readonly underWay = new DirectSends();

  constructor(
    private readonly db: EntityManager,
    private readonly destinations: Destinations,
    private readonly vault: Vault,
    private readonly log: Log,
    { verifiesUrls }: Settings,
    scheduler: Scheduler,
  ) {
    if (!verifiesUrls) scheduler.every(MINUTE, 'release unverified webhooks', () => this.releaseSome());
  }

  async verify(caller: Caller, id: string, { force }: Verifying, signal: AbortSignal): Promise<Verification> {
    const endpoint = await findEndpoint(this.db, caller, id);
    if (force && caller.isBound) {
      throw Problem.inField('force', 'can be set only by the operator', 403);
    }
    if (!endpoint.isUnverified) return NOT_NEEDED;
    if (force) return { ...NOT_NEEDED, ...(await this.markVerified(caller, endpoint)) };
    return this.underWay.run(endpoint.tenant, signal, () => this.challenge(caller, id, signal));
  }

  /**
   * For webhooks that were just saved. Challenges those that need it, and gives them all as they then are. It never
   * throws, since the call has had its effect. Not for use in a transaction.
   */
  async tryOnce(caller: Caller, saved: Endpoint[]): Promise<Endpoint[]> {
    if (!saved.some(({ isUnverified }) => isUnverified)) return saved;
    const tried = [...saved];
    const tryOne = async ({ id, tenant, isUnverified }: Endpoint, index: number): Promise<void> => {
      if (!isUnverified) return;
      const signal = AbortSignal.timeout(FIRST_TRY_MS);
      const { verified } = await this.underWay.run(tenant, signal, () => this.challenge(caller, id, signal));
      if (verified) tried[index] = await findEndpoint(this.db, caller, id);
    };
    const logFailure = (error: unknown): void => {
      // A `Problem` only means that a queue was full, or that the webhook is gone.
      if (!(error instanceof Problem)) {
        this.log.warn({ reason: reasonOf(error) }, 'could not challenge a URL');
      }
    };
    await caller
      .outOfTurn(() => Promise.all(saved.map((endpoint, index) => tryOne(endpoint, index).catch(logFailure))))
      .catch(logFailure);
    return tried;
  }

  private async challenge(caller: Caller, id: string, signal: AbortSignal): Promise<Verification> {
    // The webhook may have changed during the wait.
    const endpoint = await findEndpoint(this.db, caller, id);
    if (!endpoint.isUnverified) return NOT_NEEDED;
    const message = newChallenge(id);
    const [report] = await this.destinations.send(endpoint, [{ message, shape: null }], signal);
    if (!report) throw new Error('a challenge has no report');

    const { failure } = report.result;
    const responseStatus = report.response?.status ?? null;
    const unverified = { verified: false, response_status: responseStatus };
    if (failure) {
      const { message: error, code: failureCode, details: failureDetails } = failure;
      return { ...unverified, diagnosis: diagnose({ responseStatus, error, failureCode, failureDetails }) };
    }
    const { secret, nextSecret } = this.vault.read(endpoint);
    const secrets = [secret ?? [], nextSecret ?? []].flat();
    if (!echoesChallenge(report.exchange?.response ?? [], message, secrets)) {
      return { ...unverified, diagnosis: NOT_ECHOED };
    }
    return { response_status: responseStatus, ...(await this.markVerified(caller, endpoint)) };
  }

  /** It counts only for the URL that the webhook had when it was read. */
  private async markVerified(
    caller: Caller,
    { id, url }: Endpoint,
  ): Promise<Omit<Verification, 'response_status'>> {
    const mark = async (db: EntityManager): Promise<Endpoint[]> => {
      const endpoint = await findEndpoint(db, caller, id);
      if (endpoint.url !== url) return [];
      await db.update(Endpoint, { id }, { isUnverified: false, updatedAt: () => 'updated_at' });
      return [endpoint];
    };
    const verified = (await changeEndpoints(this.db, mark, caller.key.tenant)).length > 0;
    return { verified, diagnosis: verified ? null : URL_CHANGED };
  }

  /** With HOOKLINE_VERIFY_URLS off, no webhook may go on waiting. Gives true if there may be more. */
  private async releaseSome(): Promise<boolean> {
    const waiting = await this.db.find(Endpoint, {
      select: { seq: true },
      where: { isUnverified: true },
      take: RELEASED_AT_ONCE,
    });
    if (waiting.length === 0) return false;
    await changeEndpoints(this.db, async (db) => {
      const where = { seq: Any(waiting.map(({ seq }) => seq)) };
      await db.update(Endpoint, where, { isUnverified: false, updatedAt: () => 'updated_at' });
      return waiting;
    });
    return true;
  }
}
