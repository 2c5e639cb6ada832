import type { LocalKafka } from '#local-stack';
import { deleteTopics, withAdmin } from '../../rig/kafka-admin.js';
import { untilClear } from '../../rig/until.js';
import type { Fault, Scene } from './fault.js';

export const KAFKA_FAULTS: Fault[] = [
  {
    kind: 'lose-broker',
    seconds: 30,
    repeats: 'every process',
    stopsBroker: true,
    async inflict(scene) {
      const { dice, brokers, wait, settle } = scene;
      const index = dice.below('broker', brokers.length);
      await ownKafka(scene).stopBroker(index, 'SIGKILL');
      await wait(1000);
      // Hookline has to catch up on two brokers.
      await settle();
      await restartBroker(scene, index);
      return `broker ${index}`;
    },
  },
  {
    kind: 'delete-topics',
    seconds: 18,
    repeats: 'every process',
    inflict: async ({ brokers, prefix }) => `${await deleteTopics(brokers, `${prefix}.`)} topics`,
  },
];

export function ownKafka({ kafka }: Scene): LocalKafka {
  if (!kafka) throw new Error('Only a broker that the run started can be stopped.');
  return kafka;
}

export async function restartBroker(scene: Scene, index: number): Promise<void> {
  await ownKafka(scene).startBroker(index);
  // Wait for the replicas to catch up, or the next fault could take a second one.
  await untilClear(() => replicationGap(scene.brokers).catch(String), scene.signal);
}

async function replicationGap(brokers: string[]): Promise<string | false> {
  const { topics } = await withAdmin(brokers, (admin) => admin.fetchTopicMetadata());
  const behind = topics.find(({ partitions }) =>
    partitions.some(({ isr, replicas }) => isr.length < replicas.length),
  );
  return behind ? `${behind.name} lacks a replica` : false;
}
