import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import type { AssignedPartition } from '#bus';
import { SECOND, partitionName, type TopicPartition } from '#core';
import { LEASE_MS, releaseLeases, renewLeases } from '#store';

const RENEW_EVERY_MS = 2 * SECOND;
/** A process stops sending well before another may take over. */
const TRUSTED_FOR_MS = LEASE_MS - 2 * SECOND;

/** The right to send for a partition's endpoints. Once it has lapsed it is never held again. */
export class Lease {
  readonly since = Date.now();

  constructor(
    private readonly partition: AssignedPartition,
    private renewedAt: number,
  ) {}

  /** It reads the monotonic clock, so that a process which was frozen finds out before it does anything else. */
  get isHeld(): boolean {
    return performance.now() - this.renewedAt < TRUSTED_FOR_MS && !this.partition.revoked.aborted;
  }

  renew(at: number): void {
    if (this.isHeld) this.renewedAt = at;
  }

  end(): void {
    this.renewedAt = -Infinity;
  }
}

/** Kafka says who should own a partition, and a lease in Postgres says who does. */
@Injectable()
export class Ownership {
  private readonly owner = randomUUID();
  private readonly assigned = new Map<string, AssignedPartition>();
  /** A lapsed lease stays here until its row is released. */
  private readonly leases = new Map<string, Lease>();
  private readonly acquisitions = new EventTarget();
  private renewedAt = 0;
  private isResigning = false;

  constructor(private readonly db: EntityManager) {}

  leaseOn(partition: TopicPartition): Lease | undefined {
    const lease = this.leases.get(partitionName(partition));
    return lease?.isHeld ? lease : undefined;
  }

  /** Resolves once each partition is leased, or has been taken away again. */
  async acquire(partitions: AssignedPartition[]): Promise<void> {
    for (const partition of partitions) {
      if (!partition.revoked.aborted) this.assigned.set(partitionName(partition), partition);
    }
    while (partitions.some((partition) => !partition.revoked.aborted && !this.leaseOn(partition))) {
      await once(this.acquisitions, 'round');
    }
  }

  /** Ends every lease, and takes no more. */
  resign(): void {
    this.isResigning = true;
    for (const lease of this.leases.values()) lease.end();
  }

  /**
   * Renews the leases, and takes those that have come free. `beforeUse` runs before any new one counts, to learn
   * what its last owner left in flight.
   */
  async renew(beforeUse: () => Promise<void>): Promise<void> {
    const wanted = this.wanted();
    const startedAt = performance.now();
    const isComplete = [...wanted.values()].every((partition) => this.leaseOn(partition));
    if (wanted.size > 0 && (!isComplete || startedAt - this.renewedAt >= RENEW_EVERY_MS)) {
      const held = new Set(await renewLeases(this.db, this.owner, [...wanted.keys()]));
      this.renewedAt = startedAt;
      for (const [name, lease] of this.leases) {
        if (held.has(name)) lease.renew(startedAt);
        else lease.end();
      }
      const gained = [...wanted].filter(([name, partition]) => held.has(name) && !this.leaseOn(partition));
      if (gained.length > 0) await beforeUse();
      for (const [name, partition] of gained) {
        const lease = new Lease(partition, startedAt);
        if (this.isResigning) lease.end();
        this.leases.set(name, lease);
      }
    }
    this.acquisitions.dispatchEvent(new Event('round'));
  }

  /** Lets go of the partitions that are no longer ours, once `handOver` has parked what is in flight for them. */
  async releaseUnwanted(handOver: () => Promise<void>): Promise<void> {
    const wanted = this.wanted();
    const unwanted = [...this.leases.keys()].filter((name) => !wanted.has(name));
    if (unwanted.length === 0) return;
    await handOver();
    await releaseLeases(this.db, this.owner, unwanted);
    for (const name of unwanted) this.leases.delete(name);
  }

  private wanted(): Map<string, AssignedPartition> {
    return new Map([...this.assigned].filter(([, { revoked }]) => !revoked.aborted && !this.isResigning));
  }
}
