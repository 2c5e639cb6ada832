// Whether Kafka still holds what Hookline needs of it, and for the right database.
import { PrefixOwner, type Inspector, type Lag } from '#bus';
import { isUsedTopic, partitionName, type Settings } from '#core';
import { PREFIX_FIX, ownershipOf } from '#pipeline';
import { openDatabase, pendingMigrations, readInstallation, storedKeyIds } from '#store';
import { failed, ok, skipped, someOf, warning, type Verdict } from './finding.js';

export function checkLeaders(settings: Settings, { partitions }: Inspector): Verdict {
  const leaderless = partitions
    .filter(({ topic, leader }) => leader < 0 && isUsedTopic(settings, topic))
    .map(partitionName);
  if (leaderless.length === 0) return ok('Every partition that Hookline uses has a leader');
  return failed(
    `No leader: ${someOf(leaderless)}`,
    'Start the brokers that hold them. `kafka-topics.sh --describe --unavailable-partitions` names those.',
  );
}

export function checkReplication(settings: Settings, { partitions, brokerCount }: Inspector): Verdict {
  if (brokerCount === 1) return ok('The cluster has one broker');
  const single = partitions.filter(({ topic, replicas }) => replicas === 1 && isUsedTopic(settings, topic));
  if (single.length === 0) return ok('No topic that Hookline uses depends on one broker');
  return warning(
    `Replication factor 1 on a cluster of ${brokerCount} brokers: ${someOf([...new Set(single.map(({ topic }) => topic))])}`,
    "Raise the cluster's default.replication.factor for new topics, and add replicas to these with `kafka-reassign-partitions.sh`.",
  );
}

export function checkRetention({ expired, nearExpiry }: Lag): Verdict {
  const listed = (records: Map<string, number>): string =>
    someOf([...records].flatMap(([topic, count]) => (count > 0 ? `${count} on ${topic}` : [])));
  const fix =
    "Start or add ingest processes, and raise the topic's retention.ms or retention.bytes meanwhile.";
  if (listed(expired)) return failed(`Removed before they were read: ${listed(expired)}`, fix);
  if (listed(nearExpiry)) return warning(`Unread, and soon removed: ${listed(nearExpiry)}`, fix);
  return ok('No unread record is near the end of its retention');
}

export async function checkPrefix(settings: Settings, hasGroups: boolean): Promise<Verdict> {
  const free = ok(`No database has "${settings.prefix}" yet`);
  const taken = failed(`"${settings.prefix}" belongs to another database`, PREFIX_FIX);
  // Asking for a commit would make a new cluster create its topic for them.
  if (!hasGroups) return free;
  const database = await openDatabase(settings.databaseUrl).catch(() => undefined);
  if (!database) return skipped('Needs Postgres');
  const [db, owner] = [database.manager, new PrefixOwner(settings)];
  try {
    const isInUse = await owner.isInUse();
    const note = await owner.read();
    if ((await pendingMigrations(db)).length > 0) {
      const isNew = (await storedKeyIds(db)).length === 0;
      if (!isNew) return skipped('Needs the migrations');
      return note !== undefined || isInUse ? taken : free;
    }
    const ownership = ownershipOf(note, await readInstallation(db));
    if (ownership === 'ours') return ok(`"${settings.prefix}" belongs to this database`);
    return ownership === 'taken' || (ownership === 'contested' && isInUse) ? taken : free;
  } finally {
    void Promise.allSettled([owner.close(), database.destroy()]);
  }
}
