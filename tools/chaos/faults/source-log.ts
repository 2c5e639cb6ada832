import { withAdmin } from '../../rig/kafka-admin.js';
import { UNREPLICATED_PARTITIONS } from '../load/workload.js';
import type { Fault, Scene } from './fault.js';
import { ownKafka, restartBroker } from './kafka.js';

type Readers = 'running' | 'frozen' | 'stopped';

/** These act on the unreplicated source, whose partition n is on broker n alone. */
export const SOURCE_LOG_FAULTS: Fault[] = [
  {
    kind: 'leaderless-partition',
    seconds: 45,
    repeats: 'every process',
    stopsBroker: true,
    inflict: loseLeader,
  },
  { kind: 'truncate-source', seconds: 20, repeats: 'every process', stopsBroker: true, inflict: truncate },
  { kind: 'expire-source', seconds: 8, repeats: 'every process', inflict: expire },
];

async function loseLeader(scene: Scene): Promise<string> {
  const { dice, fleet, publishTo, settle } = scene;
  const partition = dice.below('partition', UNREPLICATED_PARTITIONS);
  await publishTo(partition, 20);
  await settle();
  await ownKafka(scene).stopBroker(partition, 'SIGKILL');
  await publishTo((partition + 1) % UNREPLICATED_PARTITIONS, 20);
  await settle();
  // A process that starts now has to manage without that leader too.
  const restarted = dice.pick('process', fleet.members('delivery'));
  await fleet.stop(restarted);
  await fleet.start(restarted.role);
  for (let other = 0; other < UNREPLICATED_PARTITIONS; other++) {
    if (other !== partition) await publishTo(other, 20);
  }
  await settle();
  await restartBroker(scene, partition);
  await publishTo(partition, 20);
  return `partition ${partition}`;
}

async function truncate(scene: Scene): Promise<string> {
  const { dice, ledger, unreplicatedTopic: topic, publishTo, settle } = scene;
  const kafka = ownKafka(scene);
  const partition = dice.below('partition', UNREPLICATED_PARTITIONS);
  // The new tail may be the shorter or the longer one.
  const [cut, written] = [1 + dice.below('cut', 15), 1 + dice.below('written', 60)];
  const readers = dice.pick('readers', ['running', 'frozen', 'stopped'] as const);
  await publishTo(partition, 20);
  const cutBack = await kafka.markLog(partition, { topic, partition });
  await publishTo(partition, cut);
  await settle();
  await whileReadersAre(readers, scene, async () => {
    await kafka.stopBroker(partition, 'SIGKILL');
    await cutBack();
    ledger.truncations.push({ topic, partition });
    await restartBroker(scene, partition);
    await publishTo(partition, written);
  });
  return `${cut} cut, ${written} written, readers ${readers}`;
}

async function expire(scene: Scene): Promise<string> {
  const { dice, brokers, unreplicatedTopic: topic, publishTo, settle } = scene;
  const partition = dice.below('partition', UNREPLICATED_PARTITIONS);
  const count = 1 + dice.below('count', 90);
  const readers = dice.pick('readers', ['frozen', 'stopped'] as const);
  // These are deleted too, but were read, and so are no part of the gap.
  await publishTo(partition, 20);
  await settle();
  await whileReadersAre(readers, scene, () =>
    withAdmin(brokers, async (admin) => {
      const endOfLog = async (): Promise<number> =>
        Number((await admin.fetchTopicOffsets(topic)).find((log) => log.partition === partition)?.high);
      const start = await endOfLog();
      // A frozen reader's last fetch is answered with the first batch.
      const entries = [...(await publishTo(partition, 5)), ...(await publishTo(partition, 95))];
      if ((await endOfLog()) !== start + entries.length) {
        throw new Error('the offsets written to are unknown');
      }
      await admin.deleteTopicRecords({ topic, partitions: [{ partition, offset: String(start + count) }] });
      for (const [index, entry] of entries.slice(0, count).entries()) {
        entry.deletedFrom = { topic, partition, offset: start + index };
      }
    }),
  );
  return `${count} deleted, readers ${readers}`;
}

/** Does `work` with every process that reads the sources in that state. */
async function whileReadersAre(state: Readers, { fleet }: Scene, work: () => Promise<void>): Promise<void> {
  const readers = [...fleet.members('ingest'), ...fleet.members('delivery')];
  if (state === 'running') return work();
  if (state === 'frozen') {
    for (const reader of readers) reader.signal('SIGSTOP');
    return work().finally(() => readers.forEach((reader) => reader.signal('SIGCONT')));
  }
  await Promise.all(readers.map((reader) => fleet.stop(reader)));
  await work();
  await Promise.all(readers.map(({ role }) => fleet.start(role)));
}
