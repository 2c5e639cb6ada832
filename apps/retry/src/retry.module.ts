import { Module } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { BatchTransport } from '#bus';
import { MINUTE, SECOND, Settings } from '#core';
import {
  EndpointCache,
  EndpointsModule,
  IntakeModule,
  JobRunner,
  JobsModule,
  ResultsModule,
  Scheduler,
  TicketsModule,
  StatsModule,
} from '#pipeline';
import { retireOldSecrets, sampleBacklog, trimSubscriptions } from '#store';
import { Mailer } from './notices/mailer.js';
import { NoticePublisher } from './notices/notice-publisher.js';
import { Forwarder } from './retries/forwarder.js';
import { RetryController, RetryFeed } from './retries/retry-feed.js';
import { Closer } from './upkeep/closer.js';
import { CountFolder } from './upkeep/count-folder.js';
import { DeadLetterWriter } from './upkeep/dead-letter-writer.js';
import { FloorKeeper } from './upkeep/floor-keeper.js';
import { Gauges } from './upkeep/gauges.js';
import { KeyIndexer } from './upkeep/key-indexer.js';
import { PullKeeper } from './upkeep/pull-keeper.js';
import { Retention } from './upkeep/retention.js';
import { Sweeper } from './upkeep/sweeper.js';
import { TenantRetention } from './upkeep/tenant-retention.js';

const SAMPLE_INTERVAL_MS = 15 * SECOND;

/** Reads the retry topics, and forwards each ticket to its endpoint's topic when it is due. */
@Module({
  imports: [EndpointsModule, TicketsModule],
  controllers: [RetryController],
  providers: [Forwarder, RetryFeed],
})
class RetriesModule {
  constructor(transport: BatchTransport, feed: RetryFeed) {
    transport.addFeed(feed);
  }
}

/** Repairs, copies, measures and removes what is stored, and runs the API's jobs. */
@Module({
  imports: [EndpointsModule, JobsModule, ResultsModule, StatsModule],
  providers: [
    Closer,
    CountFolder,
    DeadLetterWriter,
    FloorKeeper,
    Gauges,
    KeyIndexer,
    PullKeeper,
    Retention,
    Sweeper,
    TenantRetention,
  ],
})
class UpkeepModule {
  constructor(
    scheduler: Scheduler,
    sweeper: Sweeper,
    letters: DeadLetterWriter,
    closer: Closer,
    counts: CountFolder,
    floors: FloorKeeper,
    retention: Retention,
    keys: KeyIndexer,
    pulls: PullKeeper,
    jobs: JobRunner,
    endpoints: EndpointCache,
    db: EntityManager,
    settings: Settings,
  ) {
    scheduler.every(settings.sweepIntervalMs, 'sweep', () => sweeper.sweep());
    scheduler.every(SECOND, 'write dead letters', () => letters.writeDeadLetters());
    scheduler.every(2 * SECOND, 'copy rejected records', () => letters.writeRejections());
    scheduler.every(SECOND, "close inactive endpoints' deliveries", () => closer.closeSome());
    scheduler.every(SECOND, "cancel internal types' deliveries", () => closer.withdrawSome());
    scheduler.every(SECOND / 2, 'time out unacknowledged deliveries', () => pulls.timeOutSome());
    scheduler.every(retention.intervalMs, 'expire unfetched deliveries', () => pulls.expireSome());
    scheduler.every(SECOND, 'add up usage and statistics', () => counts.foldSome());
    scheduler.every(SECOND, 'keep the floors of scans', () => floors.keep());
    scheduler.every(retention.intervalMs, 'remove expired work', () => retention.removeSome());
    scheduler.every(retention.intervalMs, 'trim subscription history', () => trimSubscriptions(db));
    scheduler.every(MINUTE, 'index earlier keys', () => keys.buildIfNeeded());
    scheduler.every(SECOND, 'refresh endpoints', () => endpoints.refresh());
    scheduler.every(SECOND, 'run jobs', () => jobs.work());
    scheduler.every(10 * SECOND, 'retire old secrets', () => retireOldSecrets(db));
    scheduler.every(SAMPLE_INTERVAL_MS, 'sample the backlog', () =>
      sampleBacklog(db, SAMPLE_INTERVAL_MS - SECOND),
    );
  }
}

/** Tells tenants and the operator of failing endpoints and of gaps in the sources, by event and by email. */
@Module({ imports: [IntakeModule], providers: [Mailer, NoticePublisher] })
class NoticesModule {
  constructor(scheduler: Scheduler, notices: NoticePublisher, mailer: Mailer, { email }: Settings) {
    scheduler.every(2 * SECOND, 'publish notices', () => notices.publishNotices());
    scheduler.every(2 * SECOND, 'announce gaps', () => notices.publishGaps());
    if (email) scheduler.every(2 * SECOND, 'send email', () => mailer.sendOne(email));
  }
}

/** The `retry` role. All of it is safe to run in several processes at once. */
@Module({ imports: [RetriesModule, UpkeepModule, NoticesModule] })
export class RetryModule {}
