import type { RetryPolicy, Settings } from '#core';
import type { Destinations } from '#pipeline';
import type { Log } from '#runtime';
import type { Endpoint } from '#store';
import type { Capacity } from '../scheduling/capacity.js';
import type { Dispatcher } from '../scheduling/dispatcher.js';
import type { HealthWriter } from '../writers/health-writer.js';
import type { Lease } from '../partitions/ownership.js';
import type { ParkingWriter } from '../writers/parking-writer.js';
import type { ResultWriter } from '../writers/result-writer.js';

/** A lane reads no clock and does no I/O but through these, so a test can run it in any order of events. */
export interface LaneServices {
  capacity: Capacity;
  clock: { now(): number; setTimeout(run: () => void, ms: number): object };
  destinations: Destinations;
  dispatcher: Dispatcher;
  healthWriter: HealthWriter;
  log: Log;
  parking: ParkingWriter;
  results: ResultWriter;
  retryPolicy: RetryPolicy;
  settings: Settings;
}

/** What a lane is told at each review. */
export interface LaneContext {
  endpoint: Endpoint;
  /** Undefined if this process may not send for the endpoint. */
  lease: Lease | undefined;
  /** The events that a former owner still has in flight. */
  handedOver: number[];
  /** After this the endpoint may have changed unnoticed, so requests wait for the next review. */
  trustedUntil: number;
  /** The process is stopping, so tickets are left for the partition's next reader. */
  isLeaving: boolean;
}
