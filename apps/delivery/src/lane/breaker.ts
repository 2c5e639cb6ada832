import { EndpointHealth, isOwnId, isScriptsDoing, type SendResult, type Settings } from '#core';
import type { DisabledReason, Endpoint, HealthReport } from '#store';
import type { HealthWriter } from '../writers/health-writer.js';

/** Acts on an endpoint's health for one lane, until the endpoint is given a fresh start. */
export class Breaker {
  readonly epoch: number;
  private readonly seq: number;
  private readonly tenant: string;
  private readonly health: EndpointHealth;
  private corrected: Endpoint | undefined;
  private news: HealthReport['news'];
  private lastError: string | null = null;
  private isClosing = false;
  private disabledReason: DisabledReason | undefined;

  constructor(
    endpoint: Endpoint,
    settings: Settings,
    private readonly writer: Pick<HealthWriter, 'report' | 'releaseRetries'>,
    private readonly onClosed: () => void,
  ) {
    this.epoch = endpoint.healthEpoch;
    this.seq = endpoint.seq;
    this.tenant = endpoint.tenant;
    this.health = new EndpointHealth(settings, endpoint);
  }

  get isOpen(): boolean {
    return this.health.isBreakerOpen;
  }

  /** Null when nothing should be sent in spite of the breaker: it is closed, or about to be. */
  get openedAt(): Date | null {
    return this.isClosing ? null : this.health.stored.breakerOpenedAt;
  }

  get probeDueAt(): number {
    return this.health.probeDueAt;
  }

  /** True from the answer that disables the endpoint, which the cache hears of a moment later. */
  get hasGivenUp(): boolean {
    return this.disabledReason !== undefined;
  }

  onProbe(now: number): void {
    this.health.onProbe(now);
  }

  onResult(result: SendResult, event: { seq: number; id: string }, endpoint: Endpoint, now: number): void {
    const saysNothing = result.kind === 'own fault' || result.kind === 'split' || isScriptsDoing(result);
    if (saysNothing || this.hasGivenUp || this.isClosing) return;
    const before = this.health.stored;
    if (result.kind !== 'delivered') {
      this.health.onFailure(event.seq, now);
      this.lastError = result.failure.message;
      if (result.kind === 'gone') this.disabledReason = 'gone';
      else if (this.health.isHopeless(now)) this.disabledReason = 'failing';
      if (this.health.stored.failingSince) this.learn('failing', event.id);
      if (this.news === 'recovered') this.news = undefined;
    } else if (this.isOpen) {
      void this.close(event.id);
    } else {
      this.onSuccess(event.id);
    }
    // A former owner's report can be stored after this breaker was made, so what is stored may need correcting.
    const isOutdated = endpoint.failingSince !== null && !before.failingSince;
    const isUntold = this.news === (endpoint.isAnnouncedFailing ? 'recovered' : 'failing');
    const needsCorrecting = (isOutdated || isUntold) && endpoint !== this.corrected;
    if (needsCorrecting) this.corrected = endpoint;
    if (this.health.stored !== before || this.disabledReason || needsCorrecting) this.report();
  }

  private onSuccess(eventId: string): void {
    this.health.onSuccess();
    this.learn('recovered', eventId);
    this.lastError = null;
  }

  /** The result of sending a notice never leads to a notice, or notices could cause each other for ever. */
  private learn(news: HealthReport['news'], eventId: string): void {
    if (news === this.news || isOwnId(eventId)) return;
    this.news = news;
    this.corrected = undefined;
  }

  /** The retries are released first, so that they keep their turn and a crash cannot leave them behind. */
  private async close(eventId: string): Promise<void> {
    this.isClosing = true;
    await this.writer.releaseRetries({ seq: this.seq, tenant: this.tenant });
    this.isClosing = false;
    this.onSuccess(eventId);
    this.report();
    this.onClosed();
  }

  private report(): void {
    this.writer.report({
      seq: this.seq,
      healthEpoch: this.epoch,
      ...this.health.stored,
      disabledReason: this.disabledReason,
      news: this.news,
      lastError: this.lastError,
    });
  }
}
