import { Module } from '@nestjs/common';
import { BatchTransport } from '#bus';
import { DeliveryController } from './delivery.controller.js';
import { Dispatcher } from './dispatcher.js';
import { HealthWriter } from './health-writer.js';
import { Lanes } from './lanes.js';
import { Ownership } from './ownership.js';
import { ParkingLot } from './parking-lot.js';
import { ResultWriter } from './result-writer.js';
import { Statistician } from './statistician.js';
import { TicketFeed } from './ticket-feed.js';
import { TraitsWriter } from './traits-writer.js';

/** Endpoint topics in, HTTP out, results recorded. */
@Module({
  controllers: [DeliveryController],
  providers: [
    Dispatcher,
    HealthWriter,
    Lanes,
    Ownership,
    ParkingLot,
    ResultWriter,
    Statistician,
    TicketFeed,
    TraitsWriter,
  ],
})
export class DeliveryModule {
  constructor(transport: BatchTransport, tickets: TicketFeed) {
    transport.addFeed(tickets);
  }
}
