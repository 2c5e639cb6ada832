import { Controller } from '@nestjs/common';
import { EventPattern, Payload } from '@nestjs/microservices';
import type { RecordBatch } from '#bus';
import { Forwarder } from './forwarder.js';
import { WAITING_TICKETS } from './tier-feed.js';

@Controller()
export class RetryController {
  constructor(private readonly forwarder: Forwarder) {}

  @EventPattern(WAITING_TICKETS)
  onWaitingTickets(@Payload() batch: RecordBatch): void {
    this.forwarder.take(batch);
  }
}
