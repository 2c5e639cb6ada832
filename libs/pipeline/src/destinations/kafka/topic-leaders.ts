import { MINUTE, destinationType, type KafkaFields, type Server } from '#core';
import { SendFailure } from '#sender';
import { patienceWithin } from '../brokers/results.js';
import { SharedConnection } from '../brokers/shared-connection.js';
import type { ClientContext } from '../services/service-client.js';
import type { BrokerConnection } from './broker-connection.js';
import { NO_LEADER, UNKNOWN_TOPIC, kafkaFailure } from './errors.js';
import { openBroker } from './open-broker.js';
import { metadata, type Metadata } from './requests.js';

const MOST_LEADERS = 64;
/** Partitions can be added with no error to tell of it. */
const LAYOUT_LASTS_MS = MINUTE;
/** This many bootstrap servers can be tried within one attempt, even if each is silent. */
const BOOTSTRAP_TRIES = 3;

export type Leader = SharedConnection<BrokerConnection>;
/** Each partition's leader, if it has one. */
export type Layout = (Leader | undefined)[];

/** Finds which brokers lead a topic's partitions, and keeps one connection to each. */
export class TopicLeaders {
  private readonly bootstrapServers: Server[];
  private readonly bootstrap = new SharedConnection(() => this.openAnyBootstrapServer());
  private byAddress = new Map<string, Leader>();
  private finding: Promise<Layout> | undefined;
  private found: { layout: Layout; at: number } | undefined;

  constructor(
    private readonly fields: KafkaFields,
    private readonly context: ClientContext,
    private readonly onThrottle: (ms: number) => void,
  ) {
    this.bootstrapServers = destinationType('kafka').serversOf(fields);
  }

  /** @throws SendFailure */
  async layout(): Promise<Layout> {
    if (this.found && Date.now() - this.found.at < LAYOUT_LASTS_MS) return this.found.layout;
    return (this.finding ??= this.find().finally(() => (this.finding = undefined)));
  }

  forget(): void {
    this.found = undefined;
  }

  close(): void {
    for (const broker of [this.bootstrap, ...this.byAddress.values()]) broker.close();
  }

  private async find(): Promise<Layout> {
    const described = await (await this.bootstrap.get()).ask(metadata(this.fields.topic));
    this.onThrottle(described.throttleMs);
    const layout = this.connectionsTo(leadersIn(described, this.fields.tls));
    this.found = { layout, at: Date.now() };
    return layout;
  }

  /** Keeps the connections to brokers that still lead, and closes the others. */
  private connectionsTo(servers: (Server | undefined)[]): Layout {
    const { fields, context, byAddress: former } = this;
    const kept = new Map<string, Leader>();
    const byServer = new Map<Server | undefined, Leader>();
    for (const server of new Set(servers)) {
      if (!server) continue;
      const address = `${server.host}:${server.port}`;
      const open = (): Promise<BrokerConnection> =>
        openBroker(server, fields, context, patienceWithin(context.timeoutMs));
      const leader = kept.get(address) ?? former.get(address) ?? new SharedConnection(open);
      kept.set(address, leader);
      byServer.set(server, leader);
    }
    for (const [address, leader] of former) if (!kept.has(address)) leader.close();
    this.byAddress = kept;
    return servers.map((server) => byServer.get(server));
  }

  /** One that fails goes last, so later attempts begin with those that have not been tried. */
  private async openAnyBootstrapServer(): Promise<BrokerConnection> {
    const { bootstrapServers: servers, fields, context } = this;
    const tried = servers.slice(0, BOOTSTRAP_TRIES);
    const timeoutMs = Math.floor(patienceWithin(context.timeoutMs) / tried.length);
    const failures: SendFailure[] = [];
    for (const server of tried) {
      try {
        return await openBroker(server, fields, context, timeoutMs);
      } catch (error) {
        if (!(error instanceof SendFailure)) throw error;
        failures.push(error);
        servers.push(...servers.splice(0, 1));
      }
    }
    // What a broker said tells more than that another was down.
    throw failures.find(({ code }) => code.startsWith('service.')) ?? failures[0] ?? kafkaFailure(NO_LEADER);
  }
}

function leadersIn({ brokers, topic }: Metadata, secure: boolean): (Server | undefined)[] {
  if (topic?.error) throw kafkaFailure(topic.error);
  if (!topic?.partitions.length) throw kafkaFailure(UNKNOWN_TOPIC);
  const servers = new Map(brokers.map(({ id, host, port }) => [id, { host, port, secure }]));
  const leaders = new Map(topic.partitions.map(({ index, leader }) => [index, servers.get(leader)]));
  if (new Set([...leaders.values()].filter(Boolean)).size > MOST_LEADERS) {
    const message = `The topic is led by more than ${MOST_LEADERS} brokers, which is the limit.`;
    throw new SendFailure('service.misconfigured', message);
  }
  return topic.partitions.map((_, index) => leaders.get(index));
}
