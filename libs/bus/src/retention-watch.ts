import { DAY, MINUTE, partitionName } from '#core';
import { kafkajs } from './kafkajs/index.js';
import type { LowLevelClient } from './kafkajs/low-level.js';
import { offsetsOf, type LedPartition } from './logs.js';

const SETTINGS_MAX_AGE_MS = MINUTE;
/** A record is near expiry once it has used this much of its topic's retention. */
const NEAR = 0.75;
/** A record younger than this is never counted as near a size limit, even if it is the oldest in its topic. */
const LONGEST_USUAL_WAIT_MS = MINUTE;

interface Retention {
  /** Infinity if records are not removed for their age. */
  ms: number;
  isBySize: boolean;
}

/** For a topic whose settings Hookline may not read: Kafka's default time, and perhaps a size. */
const UNKNOWN_RETENTION: Retention = { ms: 7 * DAY, isBySize: true };

export type UnreadPartition = LedPartition & { start: number; position: number; end: number };

/** Counts the unread records that a topic's retention will soon remove. */
export class RetentionWatch {
  private readonly known = new Map<string, { retention: Retention; at: number }>();

  async nearExpiry(
    client: LowLevelClient,
    partitions: UnreadPartition[],
  ): Promise<Map<UnreadPartition, number>> {
    const now = Date.now();
    for (const topic of new Set(partitions.map(({ topic }) => topic))) {
      if (now - (this.known.get(topic)?.at ?? 0) < SETTINGS_MAX_AGE_MS) continue;
      this.known.set(topic, { retention: await retentionOf(client, topic), at: now });
    }
    const retentionFor = ({ topic }: UnreadPartition): Retention =>
      this.known.get(topic)?.retention ?? UNKNOWN_RETENTION;
    const [youngEnough, recent] = await Promise.all([
      offsetsOf(client, partitions, (one) => Math.max(Math.round(now - NEAR * retentionFor(one).ms), 0)),
      offsetsOf(client, partitions, () => now - LONGEST_USUAL_WAIT_MS),
    ]);
    return new Map(
      partitions.map((one) => {
        const { start, position, end } = one;
        const { ms, isBySize } = retentionFor(one);
        // The offset is -1 where every record is older than the time.
        const offsetIn = (offsets: Map<string, number>): number => {
          const offset = offsets.get(partitionName(one)) ?? -1;
          return offset < 0 ? end : offset;
        };
        const byAge = ms === Infinity ? start : offsetIn(youngEnough);
        // A log that is being cut to a size loses its oldest part next.
        const oldestPartEnd = Math.ceil(start + (end - start) * (1 - NEAR));
        const bySize = isBySize && start > 0 ? Math.min(oldestPartEnd, offsetIn(recent)) : start;
        return [one, Math.max(byAge, bySize, position) - position];
      }),
    );
  }
}

async function retentionOf(client: LowLevelClient, name: string): Promise<Retention> {
  const broker = await client.brokerPool.findConnectedBroker();
  const configNames = ['cleanup.policy', 'retention.ms', 'retention.bytes'];
  // It needs the right DescribeConfigs, which Hookline does not insist on.
  const answer = await broker
    .describeConfigs({ resources: [{ type: kafkajs.ConfigResourceTypes.TOPIC, name, configNames }] })
    .catch(() => undefined);
  const entries = answer?.resources[0]?.configEntries ?? [];
  const [policy, ms, bytes] = configNames.map(
    (wanted) => entries.find(({ configName }) => configName === wanted)?.configValue,
  );
  if (policy === undefined || ms === undefined) return UNKNOWN_RETENTION;
  if (!policy.includes('delete')) return { ms: Infinity, isBySize: false };
  return { ms: Number(ms) < 0 ? Infinity : Number(ms), isBySize: Number(bytes) >= 0 };
}
