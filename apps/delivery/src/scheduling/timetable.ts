import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { Scheduler } from '#pipeline';
import { StepLimit, releaseScheduled } from '#store';

const INTERVAL_MS = 200;
/** Few, since another tenant's delivery that falls due waits for the step in progress. */
const DELIVERIES_PER_STEP = 1000;

/** Gives scheduled deliveries to the lanes when their time comes. Every process that sends does so, for all endpoints. */
@Injectable()
export class Timetable {
  constructor(db: EntityManager, scheduler: Scheduler) {
    const steps = new StepLimit(DELIVERIES_PER_STEP);
    scheduler.every(INTERVAL_MS, 'release scheduled deliveries', () =>
      steps.run((limit) => releaseScheduled(db, { now: Date.now(), limit })),
    );
  }
}
