import { Module } from '@nestjs/common';
import { BatchTransport } from '#bus';
import { DestinationsModule, EndpointsModule, TicketsModule } from '#pipeline';
import { DeliveryController } from './delivery.controller.js';
import { Dispatcher } from './dispatcher.js';
import { HealthWriter } from './health-writer.js';
import { Lanes } from './lanes.js';
import { Ownership } from './ownership.js';
import { ParkingWriter } from './parking-writer.js';
import { ResultWriter } from './result-writer.js';
import { StatisticsWriter } from './statistics-writer.js';
import { TicketFeed } from './ticket-feed.js';
import { TraitsWriter } from './traits-writer.js';

/** Endpoint topics in, HTTP out, results recorded. */
@Module({
  imports: [DestinationsModule, EndpointsModule, TicketsModule],
  controllers: [DeliveryController],
  providers: [
    Dispatcher,
    HealthWriter,
    Lanes,
    Ownership,
    ParkingWriter,
    ResultWriter,
    StatisticsWriter,
    TicketFeed,
    TraitsWriter,
  ],
})
export class DeliveryModule {
  constructor(transport: BatchTransport, tickets: TicketFeed) {
    transport.addFeed(tickets);
  }
}
