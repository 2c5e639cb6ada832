import { Module } from '@nestjs/common';
import { BatchTransport } from '#bus';
import { SECOND } from '#core';
import { IntakeModule, Scheduler, TicketsModule } from '#pipeline';
import { IngestController } from './ingest.controller.js';
import { ReplayFeed } from './replay-feed.js';
import { Replayer } from './replayer.js';
import { SourceFeed } from './source-feed.js';
import { SourceIntake } from './source-intake.js';
import { SourceLocator } from './source-locator.js';

/** Domain topics and the replay topic in, deliveries out. */
@Module({
  imports: [IntakeModule, TicketsModule],
  controllers: [IngestController],
  providers: [ReplayFeed, Replayer, SourceFeed, SourceIntake, SourceLocator],
})
export class IngestModule {
  constructor(
    transport: BatchTransport,
    sources: SourceFeed,
    replays: ReplayFeed,
    scheduler: Scheduler,
    intake: SourceIntake,
    locator: SourceLocator,
  ) {
    transport.addFeed(sources);
    transport.addFeed(replays);
    scheduler.every(5 * SECOND, "check the sources' positions", () => intake.checkPositions());
    scheduler.every(5 * SECOND, "check the sources' logs", () => locator.relocateChanged());
  }
}
