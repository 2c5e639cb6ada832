// The modules that roles import. Nest makes one instance of a module however many roles import it, so a provider must
// be listed in only one of them. All of them can also use what the global ProcessModule provides.
import { Module, type OnApplicationShutdown } from '@nestjs/common';
import { LagReader } from '#bus';
import { SECOND } from '#core';
import { Bodies } from './bodies/bodies.js';
import { VersionBodies } from './bodies/version-bodies.js';
import { Destinations } from './destinations/destinations.js';
import { OAuthTokens } from './destinations/oauth-tokens.js';
import { ServiceClients } from './destinations/services/service-clients.js';
import { EndpointCache } from './endpoints/endpoint-cache.js';
import { VersionTransforms } from './endpoints/version-transforms.js';
import { GroupStatus, HealthController } from './health/group-status.js';
import { Health } from './health/health.js';
import { InstallationStats } from './health/installation-stats.js';
import { Acceptor } from './intake/acceptor.js';
import { FanOut } from './intake/fan-out.js';
import { RecordReader } from './intake/record-reader.js';
import { Router } from './intake/routing.js';
import { ReplayWork } from './jobs/dead-letter-work.js';
import { JobRunner } from './jobs/job-runner.js';
import { RecoverWork } from './jobs/recover-work.js';
import { Resender } from './jobs/work.js';
import { Scheduler } from './process/scheduler.js';
import { ConditionWriter } from './results/condition-writer.js';
import { PullResults } from './results/pull-results.js';
import { ResultReporter } from './results/result-reporter.js';
import { Sandbox } from './sandbox/sandbox.js';
import { Shortcut } from './tickets/shortcut.js';
import { TicketWriter } from './tickets/ticket-writer.js';
import { Vault } from './destinations/vault.js';

/** Keeps the endpoints and event schemas in memory. */
@Module({ providers: [EndpointCache, VersionTransforms], exports: [EndpointCache, VersionTransforms] })
export class EndpointsModule {}

/** Counts stored attempts, and stores those of pull endpoints. */
@Module({
  providers: [ConditionWriter, PullResults, ResultReporter],
  exports: [PullResults, ResultReporter],
})
export class ResultsModule {}

/** Tells lanes of their deliveries, through Kafka or within the process. */
@Module({
  imports: [EndpointsModule],
  providers: [Shortcut, TicketWriter],
  exports: [Shortcut, TicketWriter],
})
export class TicketsModule implements OnApplicationShutdown {
  constructor(private readonly tickets: TicketWriter) {}

  onApplicationShutdown(): Promise<void> {
    return this.tickets.drain();
  }
}

/** Runs customers' JavaScript. */
@Module({ providers: [Sandbox], exports: [Sandbox] })
export class SandboxModule {}

/** Builds the body to send from the stored one. */
@Module({
  imports: [EndpointsModule, SandboxModule],
  providers: [Bodies, VersionBodies],
  exports: [Bodies, SandboxModule, VersionBodies],
})
export class BodiesModule {}

/** Turns source records into events. */
@Module({ providers: [RecordReader], exports: [RecordReader] })
export class ReaderModule {}

/** Reads events, matches them to endpoints and stores them. It also finishes the fan-outs that any process left pending. */
@Module({
  imports: [BodiesModule, EndpointsModule, ReaderModule, TicketsModule],
  providers: [Acceptor, FanOut, Router],
  exports: [Acceptor, ReaderModule],
})
export class IntakeModule {
  constructor(scheduler: Scheduler, fanOut: FanOut) {
    scheduler.every(SECOND, 'look for pending fan-outs', () => fanOut.lookForWork());
  }
}

/** Prepares and sends one attempt. */
@Module({
  imports: [BodiesModule],
  providers: [Destinations, OAuthTokens, ServiceClients, Vault],
  exports: [BodiesModule, Destinations, Vault],
})
export class DestinationsModule {}

/** Runs the API's bulk jobs: replay, recover, discard, restore and erase. */
@Module({
  imports: [BodiesModule, EndpointsModule],
  providers: [JobRunner, RecoverWork, ReplayWork, Resender],
  exports: [JobRunner],
})
export class JobsModule {}

/** Measures the backlog and lag of the whole installation. */
@Module({ providers: [LagReader, InstallationStats], exports: [InstallationStats] })
export class StatsModule {}

/** Serves /health and /metrics, in every process. */
@Module({
  imports: [ReaderModule, TicketsModule],
  controllers: [HealthController],
  providers: [GroupStatus, Health],
  exports: [GroupStatus],
})
export class HealthModule {}
