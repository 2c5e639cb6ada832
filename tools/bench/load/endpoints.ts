import type { IncomingMessage } from 'node:http';
import { type Answer, Receiver } from '../../rig/receiver.js';
import type { Identity } from '../job.js';
import { isHung, type Plan } from '../scenarios.js';
import { sequenceIn, sequencesIn } from './events.js';
import type { Ledger } from './ledger.js';

const OPEN_BRACKET = '['.charCodeAt(0);

/** Answers as the plan says. It checks no signatures, since the tests do. */
export class Endpoints extends Receiver {
  /** While it is set, every request is answered 503. */
  isDown = false;
  /** The time of each request that was answered with an error. */
  readonly failedAt: number[] = [];

  constructor(
    private readonly plan: Plan,
    private readonly ledger: Ledger,
    identity?: Identity,
  ) {
    super(identity);
  }

  /** The URL of one of a tenant's `fanout` endpoints. */
  urlOf(tenant: number, copy: number): string {
    return `${this.url}/${tenant}/${copy}`;
  }

  protected answer({ url = '' }: IncomingMessage, body: Buffer): Answer {
    const sequence = sequenceIn(body);
    if (!this.isDown && isHung(sequence, this.plan)) return { status: 200, afterMs: Infinity };
    if (this.isDown || Math.random() * 100 < this.plan.failPercent) {
      this.failedAt.push(performance.now());
      return { status: this.isDown ? 503 : 500 };
    }
    const copy = Number(url.split('/')[2]);
    for (const one of body[0] === OPEN_BRACKET ? sequencesIn(body) : [sequence]) {
      this.ledger.noteReceived(one, copy);
    }
    return { status: 200, afterMs: this.plan.answerMs };
  }
}
