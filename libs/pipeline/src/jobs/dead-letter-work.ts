import { Injectable } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import {
  discardDeadLetters,
  endpointsWithDeliveries,
  nextDeadLetters,
  nextDiscarded,
  restoreDeadLetters,
  type Candidate,
  type Job,
  type JobPart,
} from '#store';
import { EndpointCache } from '../endpoints/endpoint-cache.js';
import { Resender, dateOf, type CandidatePage, type Work } from './work.js';

@Injectable()
export class ReplayWork implements Work {
  constructor(
    private readonly endpoints: EndpointCache,
    private readonly resender: Resender,
  ) {}

  plan(db: EntityManager, job: Job): ReturnType<Work['plan']> {
    return planOf(db, job, 'dead', { active: true });
  }

  roomFor(db: EntityManager, _job: Job, { endpoint }: JobPart): Promise<number> {
    return this.resender.roomAt(db, endpoint);
  }

  async next(db: EntityManager, job: Job, part: JobPart, limit: number): Promise<CandidatePage> {
    return this.endpoints.get(part.endpoint)?.active
      ? nextOf(db, job, part, limit)
      : { candidates: [], isLast: true };
  }

  act(db: EntityManager, selected: Candidate[]): Promise<number> {
    return this.resender.resend(db, selected);
  }
}

export const DISCARD_WORK: Work = {
  plan: (db, job) => planOf(db, job, 'dead'),
  roomFor: () => Promise.resolve(Infinity),
  next: nextOf,
  act: (db, selected, { id }) => discardDeadLetters(db, selected, id),
};

export const RESTORE_WORK: Work = {
  plan: (db, job) => planOf(db, job, 'cancelled'),
  roomFor: () => Promise.resolve(Infinity),
  async next(db, { selection }, { endpoint, cursor }, limit) {
    const candidates = await nextDiscarded(
      db,
      { endpoint, jobId: selection.job_id },
      { after: cursor, limit },
    );
    return { candidates, isLast: candidates.length < limit };
  },
  act: restoreDeadLetters,
};

async function planOf(
  db: EntityManager,
  { tenant, selection }: Job,
  status: 'dead' | 'cancelled',
  only: { active?: true } = {},
): ReturnType<Work['plan']> {
  const owners = { tenant: tenant ?? undefined, webhookId: selection.webhook_id, ...only };
  return { endpoints: await endpointsWithDeliveries(db, status, owners), after: 0 };
}

async function nextOf(
  db: EntityManager,
  { selection }: Job,
  { endpoint, cursor }: JobPart,
  limit: number,
): Promise<CandidatePage> {
  const terms = {
    endpoint,
    type: selection.type,
    tagSha256: selection.tag_sha256,
    keySha256: selection.key_sha256,
    deadReason: selection.reason,
    responseStatus: selection.response_status,
    lastError: selection.last_error,
    finishedSince: dateOf(selection.since),
    finishedUntil: dateOf(selection.until),
  };
  const candidates = await nextDeadLetters(db, terms, { after: cursor, limit });
  return { candidates, isLast: candidates.length < limit };
}
