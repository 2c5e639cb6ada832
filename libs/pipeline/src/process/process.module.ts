import { Global, Module, type DynamicModule, type OnApplicationShutdown } from '@nestjs/common';
import { DataSource, EntityManager } from 'typeorm';
import { BatchTransport, Cluster, Publisher, checkKafkaSecurity } from '#bus';
import { SecretBox, Settings, Topics } from '#core';
import { Log, Metrics, NO_TRACING, Siblings, Tracing, startTracing } from '#runtime';
import { Sender } from '#sender';
import { openDatabase, prepareDatabase, tlsWeaknessOf } from '#store';
import { PostgresHealth } from './postgres-health.js';
import { PrefixClaim } from './prefix-claim.js';
import { Scheduler } from './scheduler.js';
import { SchemaWatch } from './schema-watch.js';

/**
 * What every process has: settings, the log, metrics, the scheduler and its connections. This is the only global
 * module. Nest shuts global modules down last, so the connections stay open while the others finish their work.
 */
@Global()
@Module({})
export class ProcessModule implements OnApplicationShutdown {
  constructor(
    private readonly database: DataSource,
    private readonly cluster: Cluster,
    private readonly publisher: Publisher,
    private readonly sender: Sender,
    private readonly tracing: Tracing,
  ) {}

  static async open(settings: Settings, log: Log, siblings: Siblings): Promise<DynamicModule> {
    const secrets = new SecretBox(settings.encryptionKey, settings.oldEncryptionKey);
    await checkKafkaSecurity(settings.kafkaSecurity);
    const weakness = tlsWeaknessOf(settings.databaseUrl);
    if (weakness) log.warn(weakness);
    await prepareDatabase(settings.databaseUrl, secrets.keyIds, {
      mayMigrate: settings.autoMigrates,
      report: (progress) => log.info({ progress }, 'migrating'),
    });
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
      BatchTransport,
      Cluster,
      Metrics,
      PostgresHealth,
      PrefixClaim,
      Publisher,
      Scheduler,
      SchemaWatch,
    ];
    return { module: ProcessModule, providers, exports: providers };
  }

  async onApplicationShutdown(): Promise<void> {
    await this.publisher.close();
    await Promise.all([
      this.cluster.close(),
      this.sender.close(),
      this.database.destroy(),
      this.tracing.close(),
    ]);
  }
}
