import { MINUTE } from '../duration.js';
import type { Settings } from '../settings.js';

const TO_OPEN = { failures: 20, deliveries: 5 };
const FAILURES_TO_DISABLE = 5;
/** Probes start at this part of the longest interval, and double from there. */
const FIRST_PROBE = 1 / 60;

type HealthSettings = Pick<Settings, 'breakerAfterMs' | 'probeIntervalMs' | 'disableAfterMs'>;

/** The part of an endpoint's health that is stored, and so survives a restart. */
export interface StoredHealth {
  failingSince: Date | null;
  breakerOpenedAt: Date | null;
}

/** An endpoint's run of failures, and the breaker that it opens. */
export class EndpointHealth {
  /** Replaced whenever it changes, which is seldom: a short run of failures is not worth a write. */
  stored: StoredHealth;
  private failingSince: number | undefined;
  private failures = 0;
  private readonly failedEvents = new Set<number>();
  private nextProbeAt = 0;
  private probeIntervalMs: number;

  constructor(
    private readonly settings: HealthSettings,
    { failingSince, breakerOpenedAt }: StoredHealth,
  ) {
    this.stored = { failingSince, breakerOpenedAt };
    this.failingSince = failingSince?.getTime();
    this.probeIntervalMs = settings.probeIntervalMs * FIRST_PROBE;
  }

  get isBreakerOpen(): boolean {
    return this.stored.breakerOpenedAt !== null;
  }

  /** Infinity while the breaker is closed. */
  get probeDueAt(): number {
    return this.isBreakerOpen ? this.nextProbeAt : Infinity;
  }

  isHopeless(now: number): boolean {
    return (
      this.failures >= FAILURES_TO_DISABLE && now - (this.failingSince ?? now) >= this.settings.disableAfterMs
    );
  }

  onSuccess(): void {
    if (this.failingSince === undefined) return;
    this.failingSince = undefined;
    this.failures = 0;
    this.failedEvents.clear();
    if (this.stored.failingSince) this.stored = { failingSince: null, breakerOpenedAt: null };
  }

  onFailure(event: number, now: number): void {
    const since = (this.failingSince ??= now);
    this.failures++;
    if (this.failedEvents.size < TO_OPEN.deliveries) this.failedEvents.add(event);
    if (this.isBreakerOpen) return;

    const isWidespread = this.failures >= TO_OPEN.failures && this.failedEvents.size >= TO_OPEN.deliveries;
    if (isWidespread && now - since >= this.settings.breakerAfterMs) {
      this.stored = { failingSince: new Date(since), breakerOpenedAt: new Date(now) };
      this.probeIntervalMs = this.settings.probeIntervalMs * FIRST_PROBE;
      this.onProbe(now);
    } else if (!this.stored.failingSince && now - since >= MINUTE) {
      this.stored = { failingSince: new Date(since), breakerOpenedAt: null };
    }
  }

  /** Call as a probe starts. */
  onProbe(now: number): void {
    this.nextProbeAt = now + this.probeIntervalMs;
    this.probeIntervalMs = Math.min(2 * this.probeIntervalMs, this.settings.probeIntervalMs);
  }
}
