import type { IncomingMessage } from 'node:http';
import type { Answer } from '../../../rig/receiver.js';
import { Endpoints } from '../../load/endpoints.js';

/** The costly tenant's receiver, which a case can make misbehave. */
export class CostlyReceiver extends Endpoints {
  /** While it is set, every request gets this answer and does not count as arrived. */
  failure?: Answer;
  /** Makes the body of each answer. */
  answerBody?: () => Answer['body'];
  /** The most requests that have waited for their answer at once. */
  mostHeld = 0;

  protected override answer(request: IncomingMessage, body: Buffer): Answer {
    const answer = this.failure ?? { ...super.answer(request, body), body: this.answerBody?.() };
    if (answer.afterMs) this.mostHeld = Math.max(this.mostHeld, this.held + 1);
    return answer;
  }
}
