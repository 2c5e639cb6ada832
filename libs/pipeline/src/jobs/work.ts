import { Injectable } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { countWaiting, reopenDeliveries, type Candidate, type Job, type JobPart } from '#store';
import { EndpointCache } from '../endpoints/endpoint-cache.js';

export interface CandidatePage {
  candidates: Candidate[];
  isLast: boolean;
}

/** What one kind of job does. Every call is made in the transaction that also stores the job's progress. */
export interface Work {
  /** The endpoints to go over, and the event to start after. */
  plan(db: EntityManager, job: Job): Promise<{ endpoints: number[]; after: number }>;
  /** Whether a part can be neither counted nor run yet. */
  mustWait?(db: EntityManager, job: Job, part: JobPart): Promise<boolean>;
  /** How many rows a part may change now. */
  roomFor(db: EntityManager, job: Job, part: JobPart): Promise<number>;
  next(db: EntityManager, job: Job, part: JobPart, limit: number): Promise<CandidatePage>;
  /** Changes the selected rows, and returns how many it changed. */
  act(db: EntityManager, selected: Candidate[], job: Job): Promise<number>;
}

export function dateOf(time: string | undefined): Date | undefined {
  return time === undefined ? undefined : new Date(time);
}

const MOST_WAITING = 2000;
const SECONDS_AHEAD = 3;

/**
 * Reopens a job's deliveries only as fast as their endpoints take them, so that cancelling the job stops the sending.
 */
@Injectable()
export class Resender {
  constructor(private readonly endpoints: EndpointCache) {}

  async roomAt(db: EntityManager, seq: number): Promise<number> {
    const endpoint = this.endpoints.get(seq);
    // Any room will do: `Work.next` then finds the endpoint inactive, and ends this part of the job.
    if (!endpoint?.active) return 1;
    const most = Math.min(SECONDS_AHEAD * (endpoint.rateLimit ?? Infinity), MOST_WAITING);
    const waiting = await countWaiting(db, seq, most);
    return waiting > most / 2 ? 0 : most - waiting;
  }

  async resend(transaction: EntityManager, deliveries: Candidate[], place?: 'by event'): Promise<number> {
    const wanted = deliveries.map(({ endpoint, event, serial, kind }, position) => ({
      endpoint,
      event,
      serial,
      kind,
      position,
      ordered: this.endpoints.get(endpoint)?.ordered === true,
    }));
    return (await reopenDeliveries(transaction, wanted, place)).size;
  }
}
