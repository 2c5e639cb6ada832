import { SECOND } from '#core';
import { PeriodicTask } from '#runtime';
import type { Trouble } from './feed.js';
import type { MemberContext } from './group-member.js';
import { Supervisor } from './supervisor.js';

/** Runs a consumer for each subscription that a feed asks for. */
export class FeedReader {
  private readonly supervisors = new Map<string, Supervisor>();
  private readonly follower: PeriodicTask;
  private hasSubscribed = false;

  constructor(private readonly context: MemberContext) {
    this.follower = new PeriodicTask(context.log, `find the topics of ${context.feed.pattern}`, SECOND, () =>
      this.follow(),
    );
  }

  start(): void {
    this.follower.start();
  }

  get troubles(): Trouble[] {
    return [this.context.feed, ...this.supervisors.values()].flatMap(({ troubles }) => troubles ?? []);
  }

  get problems(): string[] {
    if (!this.hasSubscribed) return [`${this.context.feed.pattern}: ${this.follower.failure ?? 'starting'}`];
    return [...this.supervisors.values()].flatMap(({ problem }) => problem ?? []);
  }

  get rebalances(): string[] {
    return [...this.supervisors.values()].flatMap(({ rebalance }) => rebalance ?? []);
  }

  /** Stops reading, drains the feed, and only then stops the consumers, since a stopped one cannot commit. */
  async stop(): Promise<void> {
    await this.follower.stop();
    const supervisors = [...this.supervisors.values()];
    for (const supervisor of supervisors) supervisor.stopReading();
    await this.context.feed.drain?.();
    await Promise.all(supervisors.map((supervisor) => supervisor.stop()));
  }

  private async follow(): Promise<void> {
    const wanted = (await this.context.feed.subscriptions()).filter(({ topics }) => topics.length > 0);
    for (const subscription of wanted) {
      const running = this.supervisors.get(subscription.groupId);
      if (running) running.follow(subscription);
      else {
        this.supervisors.set(subscription.groupId, new Supervisor(subscription, this.context));
      }
    }
    for (const [groupId, supervisor] of this.supervisors) {
      if (wanted.some((subscription) => subscription.groupId === groupId)) continue;
      this.supervisors.delete(groupId);
      await supervisor.stop();
    }
    this.hasSubscribed = true;
  }
}
