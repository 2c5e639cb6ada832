import { Module } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { BatchTransport } from '#bus';
import { SECOND, Settings } from '#core';
import { Scheduler, EndpointCache, JobRunner } from '#pipeline';
import { retireOldSecrets, sampleBacklog } from '#store';
import { NoticePublisher } from './notice-publisher.js';
import { Closer } from './closer.js';
import { Forwarder } from './forwarder.js';
import { Gauges } from './gauges.js';
import { LetterWriter } from './letter-writer.js';
import { Mailer } from './mailer.js';
import { Retention } from './retention.js';
import { RetryController } from './retry.controller.js';
import { Sweeper } from './sweeper.js';
import { TierFeed } from './tier-feed.js';

const SAMPLE_INTERVAL_MS = 15 * SECOND;

/** The retry tiers, and the upkeep. All of it is safe to run in several processes at once. */
@Module({
  controllers: [RetryController],
  providers: [NoticePublisher, Closer, Forwarder, Gauges, LetterWriter, Mailer, Retention, Sweeper, TierFeed],
})
export class RetryModule {
  constructor(
    transport: BatchTransport,
    tiers: TierFeed,
    scheduler: Scheduler,
    sweeper: Sweeper,
    letters: LetterWriter,
    closer: Closer,
    retention: Retention,
    notices: NoticePublisher,
    mailer: Mailer,
    jobs: JobRunner,
    endpoints: EndpointCache,
    db: EntityManager,
    settings: Settings,
  ) {
    transport.addFeed(tiers);
    scheduler.every(settings.sweepIntervalMs, 'sweep', () => sweeper.sweep());
    scheduler.every(SECOND, 'write dead letters', () => letters.writeDeadLetters());
    scheduler.every(2 * SECOND, 'copy rejected records', () => letters.writeRejections());
    scheduler.every(SECOND, "close inactive endpoints' deliveries", () => closer.closeSome());
    scheduler.every(retention.intervalMs, 'remove expired work', () => retention.removeSome());
    scheduler.every(SECOND, 'refresh endpoints', () => endpoints.refresh());
    scheduler.every(SECOND, 'run jobs', () => jobs.work());
    scheduler.every(10 * SECOND, 'retire old secrets', () => retireOldSecrets(db));
    scheduler.every(2 * SECOND, 'publish notices', () => notices.announceSome());
    scheduler.every(2 * SECOND, 'announce gaps', () => notices.announceGaps());
    scheduler.every(SAMPLE_INTERVAL_MS, 'sample the backlog', () =>
      sampleBacklog(db, SAMPLE_INTERVAL_MS - SECOND),
    );
    const { email } = settings;
    if (email) scheduler.every(2 * SECOND, 'send email', () => mailer.sendOne(email));
  }
}
