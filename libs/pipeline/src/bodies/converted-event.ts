import { EventContent, versionToMatchIn, type InVersion, type Pin, type Subscription } from '#core';
import type { VersionBodies } from './version-bodies.js';

/** An event, and the older versions of it that pinned webhooks' filters read. */
export class ConvertedEvent {
  private readonly versions = new Map<string, EventContent | 'failed'>();

  constructor(readonly content: EventContent) {}

  readonly inVersion: InVersion = (version) => this.versions.get(version);

  /** Whether it must be converted to this subscription's version before it can be matched. */
  lacksVersionOf(subscription: Subscription): boolean {
    const version = versionToMatchIn(subscription, this.content);
    return version !== undefined && !this.versions.has(version);
  }

  async convert(bodies: VersionBodies, pin: Pin, tenant: string, signal?: AbortSignal): Promise<void> {
    const { type, body, channels } = this.content;
    const result = await bodies.inVersion(body, pin, tenant, signal);
    this.versions.set(
      pin.version,
      result.failure === undefined ? new EventContent(type, result.body, channels) : 'failed',
    );
  }
}
