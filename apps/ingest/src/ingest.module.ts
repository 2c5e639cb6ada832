import { Controller, Module } from '@nestjs/common';
import { EventPattern, Payload } from '@nestjs/microservices';
import { BatchTransport, type RecordBatch } from '#bus';
import { SECOND } from '#core';
import { IntakeModule, Scheduler, TicketsModule } from '#pipeline';
import { REPLAY_LINES, ReplayFeed } from './replay-feed.js';
import { Replayer } from './replayer.js';
import { SOURCE_RECORDS, SourceFeed } from './source-feed.js';
import { SourceIntake } from './source-intake.js';
import { SourceLocator } from './source-locator.js';

@Controller()
class IngestController {
  constructor(
    private readonly intake: SourceIntake,
    private readonly replayer: Replayer,
  ) {}

  @EventPattern(SOURCE_RECORDS)
  onSourceRecords(@Payload() batch: RecordBatch): void {
    this.intake.take(batch);
  }

  @EventPattern(REPLAY_LINES)
  onReplayLines(@Payload() batch: RecordBatch): void {
    this.replayer.take(batch);
  }
}

/** The `ingest` role. It stores events from the source topics, and replays what the replay topic names. */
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
