import { join } from 'node:path';
import { LOOPBACK } from './ports.js';

const MIB = 1024 * 1024;

export type Properties = Record<string, string | number | boolean>;

export interface KafkaNode {
  id: number;
  directory: string;
  port: number;
  controllerPort: number;
  /** Enforces ACLs on the resources that have any. Every client is `User:ANONYMOUS`. */
  authorizer?: boolean;
  /** Gives properties to add to the usual ones, or to replace them. */
  properties?: (usual: Properties) => Properties;
}

/** The `server.properties` of one node. Each node is both a broker and a controller. */
export function kafkaProperties(node: KafkaNode, cluster: KafkaNode[]): string {
  const replicas = Math.min(cluster.length, 3);
  const inSync = Math.max(replicas - 1, 1);
  const usual = {
    'process.roles': 'broker,controller',
    'node.id': node.id,
    'log.dirs': join(node.directory, 'data'),
    listeners: `PLAINTEXT://${LOOPBACK}:${node.port},CONTROLLER://${LOOPBACK}:${node.controllerPort}`,
    'advertised.listeners': `PLAINTEXT://${LOOPBACK}:${node.port}`,
    'controller.listener.names': 'CONTROLLER',
    'controller.quorum.voters': cluster.map((peer) => `${peer.id}@${LOOPBACK}:${peer.controllerPort}`).join(),

    'default.replication.factor': replicas,
    'min.insync.replicas': inSync,
    'offsets.topic.replication.factor': replicas,
    'offsets.topic.num.partitions': 3,
    'transaction.state.log.replication.factor': replicas,
    'transaction.state.log.min.isr': inSync,
    'transaction.state.log.num.partitions': 3,

    // Room for an event of 1 MiB with its key and headers.
    'message.max.bytes': 2 * MIB,
    'replica.fetch.max.bytes': 2 * MIB,
    'group.initial.rebalance.delay.ms': 0,
    'group.min.session.timeout.ms': 1000,

    // A killed broker keeps its partitions, and can't register again, until its session ends.
    'broker.heartbeat.interval.ms': 1000,
    'broker.session.timeout.ms': 6000,
    // The defaults set aside 128 MiB of heap, and 20 MiB of index for each partition.
    'log.cleaner.dedupe.buffer.size': 8 * MIB,
    'log.index.size.max.bytes': MIB,

    ...(node.authorizer && {
      'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
      'allow.everyone.if.no.acl.found': true,
    }),
  };
  return Object.entries({ ...usual, ...node.properties?.(usual) })
    .map(([name, value]) => `${name}=${escapeValue(String(value))}\n`)
    .join('');
}

/** Java reads a properties file as Latin-1 with backslash escapes, and a path may hold any character. */
function escapeValue(value: string): string {
  return value.replace(/[^ -~]|\\/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}
