import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { Publisher, isTooLarge } from '#bus';
import { Settings, Topics, deadLetterLine, isOwnId, layOut, rejectionLine } from '#core';
import { Log, Metrics } from '#runtime';
import {
  StepLimit,
  claimDeadLetters,
  claimRejections,
  gatherDeaths,
  markDeadLettersWritten,
  markRejectionsCopied,
} from '#store';

const ROWS_PER_CLAIM = 500;

/**
 * Copies dead deliveries and rejected records to their topics. A row is marked as copied only after Kafka has
 * acknowledged it, so a crash can repeat a line but never lose one. Each method returns true if it found work.
 */
@Injectable()
export class DeadLetterWriter {
  private readonly limits = {
    letters: new StepLimit(ROWS_PER_CLAIM),
    rejections: new StepLimit(ROWS_PER_CLAIM),
  };

  constructor(
    private readonly db: EntityManager,
    private readonly publisher: Publisher,
    private readonly topics: Topics,
    private readonly metrics: Metrics,
    private readonly log: Log,
    private readonly settings: Settings,
  ) {}

  writeDeadLetters(): Promise<boolean> {
    return this.limits.letters.run((limit) => this.copyLetters(limit));
  }

  writeRejections(): Promise<boolean> {
    return this.limits.rejections.run((limit) => this.copyRejections(limit));
  }

  private async copyLetters(limit: number): Promise<boolean> {
    const owed = await claimDeadLetters(this.db, limit);
    if (owed.length === 0) return false;
    await this.write(
      this.topics.deadLetter,
      owed.map(({ letter, shape, plainError }) => ({
        ...letter,
        last_error: this.settings.deadLetterPayloads ? letter.last_error : plainError,
        // No script runs here, where one tenant's would hold up every tenant's letters.
        payload: String(layOut(Buffer.from(letter.payload), shape)),
      })),
      deadLetterLine,
    );
    await this.db.transaction(async (db) => {
      // A notice that cannot be delivered causes no further notice, or they could cause each other for ever.
      const deaths = (await markDeadLettersWritten(db, owed))
        .filter(({ letter }) => !isOwnId(letter.event_id))
        .map(({ endpoint, letter, plainError }) => ({
          endpoint,
          eventId: letter.event_id,
          lastError: plainError,
        }));
      await gatherDeaths(db, deaths, this.settings.noticeWindowMs);
    });
    this.metrics.deadLetters.inc(owed.length);
    return true;
  }

  private async copyRejections(limit: number): Promise<boolean> {
    const owed = await claimRejections(this.db, limit);
    if (owed.length === 0) return false;
    await this.write(this.topics.rejected, owed, rejectionLine);
    await markRejectionsCopied(this.db, owed);
    for (const { topic, partition, offset, reason } of owed) {
      this.log.warn({ topic, partition, offset, reason }, 'rejected a record');
    }
    return true;
  }

  private async write<Item>(
    topic: string,
    items: Item[],
    lineOf: (item: Item, options: { withPayload: boolean }) => string,
    withPayload = this.settings.deadLetterPayloads,
  ): Promise<void> {
    try {
      await this.publisher.publish(
        items.map((item) => ({ topic, partition: 0, value: lineOf(item, { withPayload }) })),
      );
    } catch (error) {
      // The topic's size limit may be below Kafka's default. Retry each line alone, and then without its payload.
      if (!isTooLarge(error) || (items.length === 1 && !withPayload)) throw error;
      for (const item of items) await this.write(topic, [item], lineOf, withPayload && items.length > 1);
    }
  }
}
