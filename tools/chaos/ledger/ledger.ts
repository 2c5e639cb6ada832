import { ENDPOINTS, type ChaosEvent, type EndpointPlan } from '../load/workload.js';

// Every time here is from `performance.now()`.

export interface Delivery {
  endpoint: EndpointPlan;
  arrivals: number;
  firstArrivedAt?: number;
  /** When the first request arrived that was given a 2xx. */
  takenAt?: number;
}

export interface Entry extends ChaosEvent {
  deliveries: Delivery[];
  acknowledged?: { sentAt: number; at: number };
  /** When Postgres was first seen to hold it with no open delivery. */
  savedAt?: number;
  /** Where its record was, if a fault deleted that before Hookline was sure to have read it. */
  deletedFrom?: { topic: string; partition: number; offset: number };
}

/** A request for a delivery that had been given a 2xx. */
export interface Repeat {
  entry: Entry;
  delivery: Delivery;
  at: number;
}

/** One fault. Every repeat from its start until the next fault's start is charged to it. */
export interface Episode {
  kind: string;
  detail: string;
  startedAt: number;
  seconds: number;
  /** Events published while it lasted. */
  events: number;
  /** Null if their number has no limit. */
  repeatsAllowed: number | null;
  /** Until every endpoint was receiving again, where that is measured. */
  recoverySeconds?: number;
}

/** What was acknowledged, what arrived, and what was done to Hookline meanwhile. */
export class Ledger {
  readonly entries: Entry[] = [];
  readonly repeats: Repeat[] = [];
  readonly flaws: string[] = [];
  readonly episodes: Episode[] = [];
  /** The stretches of time that a restore or a failover erased from Postgres. */
  readonly erased: { from: number; to: number }[] = [];
  readonly truncations: { topic: string; partition: number }[] = [];
  private readonly arrivalTimes = new Map(ENDPOINTS.map((endpoint) => [endpoint, [] as number[]]));
  private readonly byId = new Map<string, Entry>();

  open(event: ChaosEvent): Entry {
    const subscribers = ENDPOINTS.filter(({ tenant }) => tenant === event.tenant);
    const entry = { ...event, deliveries: subscribers.map((endpoint) => ({ endpoint, arrivals: 0 })) };
    this.entries.push(entry);
    this.byId.set(entry.id, entry);
    return entry;
  }

  find(id: string): Entry | undefined {
    return this.byId.get(id);
  }

  noteArrival(entry: Entry, delivery: Delivery, isTaken: boolean, at = performance.now()): void {
    this.arrivalTimes.get(delivery.endpoint)?.push(at);
    delivery.arrivals++;
    delivery.firstArrivedAt ??= at;
    if (delivery.takenAt !== undefined) this.repeats.push({ entry, delivery, at });
    else if (isTaken) delivery.takenAt = at;
  }

  /** The moment by which every endpoint had received something later than `time`. Infinite until then. */
  allReceivedAfter(time: number): number {
    return Math.max(
      ...[...this.arrivalTimes.values()].map((times) => times.find((at) => at > time) ?? Infinity),
    );
  }

  /** Whether it may have been erased. Kafka's events can be read again, so they are never excused. */
  isExcused({ route, acknowledged }: Entry): boolean {
    if (route !== 'http' || !acknowledged) return false;
    return this.erased.some(({ from, to }) => acknowledged.at >= from && acknowledged.sentAt <= to);
  }
}
