import { SECOND, Turns } from '#core';
import { Problem } from '../http/problem.js';

/** A call is let in while less than `total` is held, and its tenant holds less than `perTenant`. */
export interface CallLimits {
  total: number;
  perTenant: number;
  waitingPerTenant: number;
  /** The status for a call that is refused because of its tenant's other calls. */
  excessStatus: 429 | 503;
}

/** A call's place in a queue. */
export interface Place {
  /** Rejects with a `Problem` if the call has waited too long, or has left. */
  admitted: Promise<void>;
  isWaiting(): boolean;
  /** Changes how much the place counts for. */
  resize(size: number): void;
  /** Leaves, unless the call has been admitted. */
  stopWaiting(): void;
  /** May be called at any time, and more than once. */
  leave(): void;
}

interface Call {
  size: number;
  state: 'waiting' | 'admitted' | 'gone';
  onAdmitted: () => void;
  deadline?: NodeJS.Timeout;
}

interface Line {
  tenant: string;
  /** How much the tenant may hold. */
  share: number;
  held: number;
  waiting: Set<Call>;
}

const LONGEST_WAIT_MS = 20 * SECOND;

/** Lets calls in by their tenants' turns, and bounds what each tenant holds and how many of its calls wait. */
export class CallQueue {
  private readonly lines = new Map<string, Line>();
  private readonly turns = new Turns<Line>();
  private held = 0;

  constructor(private readonly limits: CallLimits) {}

  /** Throws a `Problem` if too many of the tenant's calls are waiting already. */
  enter(tenant: string, { size = 1, share = this.limits.perTenant } = {}): Place {
    const line = this.lines.get(tenant) ?? { tenant, share, held: 0, waiting: new Set() };
    if (line.waiting.size >= this.limits.waitingPerTenant) {
      throw new Problem(
        this.limits.excessStatus,
        `${line.waiting.size} of the tenant's calls are waiting; make fewer at once`,
      );
    }
    let refuse: (problem: Problem) => void;
    const call: Call = { size, state: 'waiting', onAdmitted: () => undefined };
    const admitted = new Promise<void>((resolve, reject) => {
      call.onAdmitted = resolve;
      refuse = reject;
    });
    const resize = (to: number): void => {
      if (call.state === 'admitted') this.hold(line, to - call.size);
      call.size = to;
      this.advance(line);
    };
    const leave = (): void => {
      if (call.state === 'gone') return;
      clearTimeout(call.deadline);
      if (line.waiting.delete(call)) refuse(this.refusalFor(line));
      else this.hold(line, -call.size);
      call.state = 'gone';
      if (line.held === 0 && line.waiting.size === 0) this.lines.delete(tenant);
      this.advance(line);
    };
    const stopWaiting = (): void => {
      if (call.state === 'waiting') leave();
    };

    this.lines.set(tenant, line);
    line.waiting.add(call);
    this.advance(line);
    if (call.state === 'waiting') call.deadline = setTimeout(leave, LONGEST_WAIT_MS);
    return { admitted, isWaiting: () => call.state === 'waiting', resize, stopWaiting, leave };
  }

  /** Lets in the calls that there is now room for. */
  private advance(changed: Line): void {
    this.joinIfReady(changed);
    while (this.held < this.limits.total) {
      const line = this.turns.next();
      if (!line) return;
      const [call] = line.waiting;
      if (!call) continue;
      line.waiting.delete(call);
      clearTimeout(call.deadline);
      call.state = 'admitted';
      this.hold(line, call.size);
      call.onAdmitted();
      this.joinIfReady(line);
    }
  }

  private joinIfReady(line: Line): void {
    if (line.waiting.size > 0 && line.held < line.share) this.turns.join(line);
  }

  private hold(line: Line, size: number): void {
    line.held += size;
    this.held += size;
  }

  /** Only a tenant that waits behind its own calls is told that it asks too much. */
  private refusalFor({ held, share }: Line): Problem {
    return held >= share
      ? new Problem(this.limits.excessStatus, 'your earlier calls have not ended; try again')
      : new Problem(503, 'too many calls are waiting; try again');
  }
}
