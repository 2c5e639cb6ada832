import { Module } from '@nestjs/common';
import { BatchTransport } from '#bus';
import { DestinationsModule, EndpointsModule, ResultsModule, TicketsModule } from '#pipeline';
import { LaneServices } from './lane/lane-services.js';
import { Lanes } from './partitions/lanes.js';
import { Ownership } from './partitions/ownership.js';
import { DeliveryController, TicketFeed } from './partitions/ticket-feed.js';
import { Dispatcher } from './scheduling/dispatcher.js';
import { TenantRates } from './scheduling/tenant-rates.js';
import { Timetable } from './scheduling/timetable.js';
import { HealthWriter } from './writers/health-writer.js';
import { ParkingWriter } from './writers/parking-writer.js';
import { ResultWriter } from './writers/result-writer.js';
import { TraitsWriter } from './writers/traits-writer.js';

/** Reads tickets, sends their deliveries and stores the results. */
@Module({
  imports: [DestinationsModule, EndpointsModule, ResultsModule, TicketsModule],
  controllers: [DeliveryController],
  providers: [
    Dispatcher,
    HealthWriter,
    Lanes,
    LaneServices,
    Ownership,
    ParkingWriter,
    ResultWriter,
    TenantRates,
    TicketFeed,
    Timetable,
    TraitsWriter,
  ],
})
export class DeliveryModule {
  constructor(transport: BatchTransport, tickets: TicketFeed) {
    transport.addFeed(tickets);
  }
}
