import { Injectable } from '@nestjs/common';
import { Pacer, RetryPolicy, Settings } from '#core';
import { Destinations } from '#pipeline';
import { Log } from '#runtime';
import type { Endpoint } from '#store';
import type { Lease } from '../partitions/ownership.js';
import { Capacity } from '../scheduling/capacity.js';
import { Dispatcher } from '../scheduling/dispatcher.js';
import { TenantRates } from '../scheduling/tenant-rates.js';
import { HealthWriter } from '../writers/health-writer.js';
import { ParkingWriter } from '../writers/parking-writer.js';
import { ResultWriter } from '../writers/result-writer.js';

/** What all lanes share. A lane has no other clock or I/O, so a test can run it in any order of events. */
@Injectable()
export class LaneServices {
  readonly capacity = new Capacity();
  /**
   * Shares the time that it takes to sign and write requests. Beside another tenant, one starts at most eight in a turn
   * of the event loop, since the other's delivery waits for several turns.
   */
  readonly pacer = new Pacer(1 / 8);
  readonly clock = { now: Date.now, setTimeout };
  readonly retryPolicy: RetryPolicy;

  constructor(
    readonly destinations: Destinations,
    readonly dispatcher: Dispatcher,
    readonly healthWriter: HealthWriter,
    readonly parking: ParkingWriter,
    readonly results: ResultWriter,
    readonly tenantRates: TenantRates,
    readonly settings: Settings,
    readonly log: Log,
  ) {
    this.retryPolicy = new RetryPolicy(settings);
  }
}

/** What a lane is told at each review. */
export interface LaneContext {
  endpoint: Endpoint;
  /** The deliveries a second that its tenant's endpoints may have between them. */
  tenantRate: number | undefined;
  /** Undefined if this process may not send for the endpoint. */
  lease: Lease | undefined;
  /** The events that a former owner still has in flight. */
  handedOver: number[];
  /** After this the endpoint may have changed unnoticed, so requests wait for the next review. */
  trustedUntil: number;
  /** The process is stopping, so tickets are left for the partition's next reader. */
  isLeaving: boolean;
}
