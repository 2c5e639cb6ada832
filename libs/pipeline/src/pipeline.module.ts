import { Global, Module, type DynamicModule, type OnApplicationShutdown } from '@nestjs/common';
import { DataSource, EntityManager } from 'typeorm';
import { BatchTransport, Cluster, LagReader, Publisher, checkKafkaSecurity } from '#bus';
import { SecretBox, Settings, Topics } from '#core';
import { Log, Metrics, NO_TRACING, Siblings, Tracing, startTracing } from '#runtime';
import { Sender } from '#sender';
import { openDatabase, prepareDatabase, tlsWeaknessOf } from '#store';
import { Acceptor } from './acceptor.js';
import { Scheduler } from './scheduler.js';
import { Courier } from './courier.js';
import { EndpointCache } from './endpoint-cache.js';
import { GroupStatus } from './group-status.js';
import { HealthController } from './health.controller.js';
import { Health } from './health.js';
import { HeapTrimmer } from './heap-trimmer.js';
import { ReplayWork } from './jobs/dead-letter-work.js';
import { JobRunner } from './jobs/job-runner.js';
import { RecoverWork } from './jobs/recover-work.js';
import { Resender } from './jobs/resender.js';
import { PostgresHealth } from './postgres-health.js';
import { PrefixClaim } from './prefix-claim.js';
import { RecordReader } from './record-reader.js';
import { Shortcut } from './shortcut.js';
import { TicketWriter } from './ticket-writer.js';
import { Vault } from './vault.js';
import { Vitals } from './vitals.js';

/** What every role stands on. Being global, it is the last to shut down. */
@Global()
@Module({ controllers: [HealthController] })
export class PipelineModule implements OnApplicationShutdown {
  constructor(
    private readonly database: DataSource,
    private readonly cluster: Cluster,
    private readonly publisher: Publisher,
    private readonly sender: Sender,
    private readonly tickets: TicketWriter,
    private readonly tracing: Tracing,
  ) {}

  static async open(settings: Settings, log: Log, siblings: Siblings): Promise<DynamicModule> {
    const secrets = new SecretBox(settings.encryptionKey, settings.oldEncryptionKey);
    await checkKafkaSecurity(settings.kafkaSecurity);
    const weakness = tlsWeaknessOf(settings.databaseUrl);
    if (weakness) log.warn(weakness);
    await prepareDatabase(settings.databaseUrl, secrets.keyIds);
    const database = await openDatabase(settings.databaseUrl);
    const providers = [
      { provide: Settings, useValue: settings },
      { provide: Log, useValue: log },
      { provide: Siblings, useValue: siblings },
      { provide: SecretBox, useValue: secrets },
      { provide: DataSource, useValue: database },
      { provide: EntityManager, useValue: database.manager },
      { provide: Topics, useValue: new Topics(settings.prefix) },
      { provide: Sender, useValue: new Sender(settings) },
      { provide: Tracing, useValue: settings.isTracing ? await startTracing() : NO_TRACING },
      Acceptor,
      BatchTransport,
      Scheduler,
      Cluster,
      Courier,
      EndpointCache,
      GroupStatus,
      Health,
      HeapTrimmer,
      JobRunner,
      LagReader,
      Metrics,
      PostgresHealth,
      PrefixClaim,
      Publisher,
      RecordReader,
      RecoverWork,
      ReplayWork,
      Resender,
      Shortcut,
      TicketWriter,
      Vault,
      Vitals,
    ];
    return { module: PipelineModule, providers, exports: providers };
  }

  async onApplicationShutdown(): Promise<void> {
    await this.tickets.drain();
    await this.publisher.close();
    await Promise.all([
      this.cluster.close(),
      this.sender.close(),
      this.database.destroy(),
      this.tracing.close(),
    ]);
  }
}
