import { createRequire } from 'node:module';
import type { Batch } from 'kafkajs';
import { SECOND } from '#core';

const QUIET_AFTER_MS = 5 * SECOND;
/** Heartbeats are sent between fetches, so this is no longer than their interval. */
const QUIET_WAIT_MS = SECOND;

interface ConsumerGroup {
  maxWaitTime: number;
  subscriptionState: { paused: () => unknown[] };
  pace?: { usualWaitMs: number; busyAt: number };
  fetch: (this: ConsumerGroup, nodeId: string) => Promise<Batch[]>;
}

/**
 * Lets the broker hold a quiet consumer's fetch for longer. A new record ends the wait at once. Only a partition
 * that is resumed has to sit it out, so a consumer with a paused partition never counts as quiet.
 */
export function lengthenQuietPolls(): void {
  const { prototype } = createRequire(import.meta.url)('kafkajs/src/consumer/consumerGroup') as {
    prototype: ConsumerGroup;
  };
  const { fetch } = prototype;
  prototype.fetch = async function (nodeId) {
    const now = performance.now();
    const pace = (this.pace ??= { usualWaitMs: this.maxWaitTime, busyAt: now });
    const seemsQuiet = (): boolean => now - pace.busyAt > QUIET_AFTER_MS;
    if (seemsQuiet() && this.subscriptionState.paused().length > 0) pace.busyAt = now;
    this.maxWaitTime = seemsQuiet() ? Math.max(pace.usualWaitMs, QUIET_WAIT_MS) : pace.usualWaitMs;
    const batches = await fetch.call(this, nodeId);
    if (batches.some((batch) => !batch.isEmpty())) pace.busyAt = performance.now();
    return batches;
  };
}
