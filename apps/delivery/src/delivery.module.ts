import { Module } from '@nestjs/common';
import { BatchTransport } from '#bus';
import { DestinationsModule, EndpointsModule, TicketsModule } from '#pipeline';
import { Dispatcher } from './scheduling/dispatcher.js';
import { HealthWriter } from './writers/health-writer.js';
import { Lanes } from './partitions/lanes.js';
import { Ownership } from './partitions/ownership.js';
import { ParkingWriter } from './writers/parking-writer.js';
import { ResultWriter } from './writers/result-writer.js';
import { StatisticsWriter } from './writers/statistics-writer.js';
import { DeliveryController, TicketFeed } from './partitions/ticket-feed.js';
import { TraitsWriter } from './writers/traits-writer.js';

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
