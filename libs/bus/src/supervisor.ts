import { PeriodicTask } from '#runtime';
import type { Subscription, Trouble } from './feed.js';
import { GroupMember, type MemberContext } from './group-member.js';

const RESTART_AFTER_MS = 250;

/** Keeps this process in one consumer group, by replacing the member whenever it crashes or its topics change. */
export class Supervisor {
  private member: GroupMember | undefined;
  private isReading = true;
  private readonly membership: PeriodicTask;

  constructor(
    private subscription: Subscription,
    private readonly context: MemberContext,
  ) {
    this.membership = new PeriodicTask(context.log, `read as ${subscription.groupId}`, RESTART_AFTER_MS, () =>
      this.runMember(),
    );
    this.membership.start();
  }

  get problem(): string | undefined {
    if (this.member?.isReady) return undefined;
    return `${this.subscription.groupId} is not reading: ${this.membership.failure ?? 'it is joining its group'}`;
  }

  /** Its problem, if that is only that it is joining the group or taking up partitions. */
  get rebalance(): string | undefined {
    return this.member?.isInGroup || !this.membership.failure ? this.problem : undefined;
  }

  get troubles(): Trouble[] {
    return this.member?.troubles ?? [];
  }

  follow(subscription: Subscription): void {
    if (subscription.topics.join() === this.subscription.topics.join()) return;
    this.subscription = subscription;
    this.member?.leave();
  }

  stopReading(): void {
    this.isReading = false;
    this.member?.stopReading();
  }

  async stop(): Promise<void> {
    this.stopReading();
    this.member?.leave();
    await this.membership.stop();
  }

  private async runMember(): Promise<void> {
    // A deleted topic is the usual reason for a crash.
    await this.context.cluster.ensureOwnTopics(this.subscription.topics);
    if (!this.isReading) return;
    this.member = new GroupMember(this.subscription, this.context);
    try {
      await this.member.run();
    } finally {
      this.member = undefined;
    }
  }
}
