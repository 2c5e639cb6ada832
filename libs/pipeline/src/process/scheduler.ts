import { Injectable, type BeforeApplicationShutdown, type OnApplicationBootstrap } from '@nestjs/common';
import { PeriodicTask, Log, type PeriodicWork } from '#runtime';

/** Background work that runs for as long as the application does. */
@Injectable()
export class Scheduler implements OnApplicationBootstrap, BeforeApplicationShutdown {
  private readonly tasks: PeriodicTask[] = [];

  constructor(private readonly log: Log) {}

  every(intervalMs: number, task: string, work: PeriodicWork): void {
    this.tasks.push(new PeriodicTask(this.log, task, intervalMs, work));
  }

  onApplicationBootstrap(): void {
    for (const task of this.tasks) task.start();
  }

  async beforeApplicationShutdown(): Promise<void> {
    await Promise.all(this.tasks.map((task) => task.stop()));
  }
}
