import { Module } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { BatchTransport } from '#bus';
import { SECOND, Settings } from '#core';
import { Chores, EndpointCache, JobRunner } from '#pipeline';
import { retireOldSecrets, sampleBacklog } from '#store';
import { Announcer } from './announcer.js';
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
  providers: [Announcer, Closer, Forwarder, Gauges, LetterWriter, Mailer, Retention, Sweeper, TierFeed],
})
export class RetryModule {
  constructor(
    transport: BatchTransport,
    tiers: TierFeed,
    chores: Chores,
    sweeper: Sweeper,
    letters: LetterWriter,
    closer: Closer,
    retention: Retention,
    announcer: Announcer,
    mailer: Mailer,
    jobs: JobRunner,
    endpoints: EndpointCache,
    db: EntityManager,
    settings: Settings,
  ) {
    transport.addFeed(tiers);
    chores.every(settings.sweepIntervalMs, 'sweep', () => sweeper.sweep());
    chores.every(SECOND, 'write dead letters', () => letters.writeDeadLetters());
    chores.every(2 * SECOND, 'copy rejected records', () => letters.writeRejections());
    chores.every(SECOND, "close inactive endpoints' deliveries", () => closer.closeSome());
    chores.every(retention.intervalMs, 'remove expired work', () => retention.removeSome());
    chores.every(SECOND, 'refresh endpoints', () => endpoints.refresh());
    chores.every(SECOND, 'run jobs', () => jobs.work());
    chores.every(10 * SECOND, 'retire old secrets', () => retireOldSecrets(db));
    chores.every(2 * SECOND, 'publish notices', () => announcer.announceSome());
    chores.every(2 * SECOND, 'announce gaps', () => announcer.announceGaps());
    chores.every(SAMPLE_INTERVAL_MS, 'sample the backlog', () =>
      sampleBacklog(db, SAMPLE_INTERVAL_MS - SECOND),
    );
    const { email } = settings;
    if (email) chores.every(2 * SECOND, 'send email', () => mailer.sendOne(email));
  }
}
