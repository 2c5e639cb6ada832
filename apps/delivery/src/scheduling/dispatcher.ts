import { setImmediate as nextTurn } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { Turns } from '#core';
import { Log, retryUntilDone, threadLoad } from '#runtime';
import { loadDeliveries, readInParts, type LoadedDelivery } from '#store';
import type { WorkItem } from '../lane/work-item.js';

/** A round's bodies are read in one go, which the next round waits for. */
const ROUND = { items: 256, bytes: 4 * 1024 * 1024, bytesPerTenant: 1024 * 1024 };

/** Answers are read after this many starts, so quick receivers need few sockets, which stay in the CPU's cache. */
const STARTS_PER_TURN = 32;

/**
 * While tenants compete, a round ends once one of them has half a default lane's concurrency from it. One lane
 * can fill its concurrency only every other round, so a tenant with many lanes would otherwise get far more.
 */
const CONTEST = { itemsPerTenant: 16, lastsMs: 100 };

/** An item that was queued for this long is part of a backlog. */
const BACKLOG_MS = 100;

/** Only this many starved lanes are tried in a round, since trying all would slow the healthy ones down. */
const STARVED_TRIES = 4;

export interface Grant {
  lane: WaitingLane;
  item: WorkItem;
}

/** A lane, as the dispatcher sees it. */
export interface WaitingLane {
  readonly tenant: string;
  /** It has a queued item, and its own limits leave room for it. */
  readonly wantsSlot: boolean;
  /** The items of one request. None if the process has no room for its next item. */
  takeSlots(): WorkItem[];
  /** `delivery` is undefined if the item's ticket was stale. */
  onLoaded(item: WorkItem, delivery: LoadedDelivery | undefined): void;
}

/**
 * Hands out slots in rounds, and loads each round's bodies with one query. A busy process gets through fewer
 * rounds, so its time is shared by turns just as its sockets and bytes are.
 */
@Injectable()
export class Dispatcher {
  private readonly turns = new Turns<WaitingLane>();
  /** Lanes that the process had no room for. They have first claim on what comes free. */
  private readonly starved = new Turns<WaitingLane>();
  private isRunning = false;
  private starting = Promise.resolve();
  private lastTenant: string | undefined;
  private contestEndsAt = 0;
  private backlogSeenAt = 0;

  constructor(
    private readonly db: EntityManager,
    private readonly log: Log,
  ) {}

  /** Call when a lane has gained an item, given back a slot or had a result stored. */
  notify(lane: WaitingLane): void {
    const { wantsSlot } = lane;
    if (wantsSlot) this.turns.join(lane);
    if ((wantsSlot || !this.starved.isEmpty) && !this.isRunning) void this.run();
  }

  /** Whether this many items may start out of turn: they fit in a round, and no other waits for what they take. */
  hasTimeFor(items: number): boolean {
    if (items > ROUND.items) return false;
    if (!this.turns.isEmpty || !this.starved.isEmpty) return false;
    return Date.now() - this.backlogSeenAt > BACKLOG_MS || threadLoad() === 'light';
  }

  /** Gives each lane its loaded delivery. The shortcut calls it too, with bodies that it has in memory. */
  async start(grants: Grant[], deliveries: (LoadedDelivery | undefined)[]): Promise<void> {
    let started = 0;
    for (const { lane, item } of grants) {
      lane.onLoaded(item, deliveries[started]);
      if (++started % STARTS_PER_TURN === 0) await nextTurn();
    }
  }

  private async run(): Promise<void> {
    const { db, log } = this;
    this.isRunning = true;
    await nextTurn();
    for (;;) {
      const round = [...this.grantFrom(this.starved, STARVED_TRIES), ...this.grantFrom(this.turns, Infinity)];
      if (round.length === 0) break;
      const items = round.map(({ item }) => item);
      const deliveries = await retryUntilDone(log, 'load deliveries', () =>
        readInParts(items, (part) => loadDeliveries(db, part)),
      );
      // The next round is loaded while this one starts, and no further ahead than that.
      await this.starting;
      this.starting = this.start(round, deliveries);
    }
    this.isRunning = false;
  }

  /** Takes lanes in turn. One that is served goes to the back of the line, and one that is refused is starved. */
  private grantFrom(line: Turns<WaitingLane>, mostRefusals: number): Grant[] {
    const grants: Grant[] = [];
    const refused: WaitingLane[] = [];
    const takenByTenant = new Map<string, { items: number; bytes: number }>();
    const now = Date.now();
    let bytes = 0;
    while (grants.length < ROUND.items && bytes < ROUND.bytes && refused.length < mostRefusals) {
      const lane = line.next();
      if (!lane) break;
      if (!lane.wantsSlot) continue;
      const items = lane.takeSlots();
      if (items.length === 0) {
        refused.push(lane);
        continue;
      }
      this.turns.join(lane);

      const { tenant } = lane;
      if (tenant !== this.lastTenant) this.contestEndsAt = now + CONTEST.lastsMs;
      this.lastTenant = tenant;
      const taken = takenByTenant.get(tenant) ?? { items: 0, bytes: 0 };
      takenByTenant.set(tenant, taken);
      for (const item of items) {
        grants.push({ lane, item });
        bytes += item.ticket.bytes;
        taken.items++;
        taken.bytes += item.ticket.bytes;
        if (now - item.takenAt > BACKLOG_MS) this.backlogSeenAt = now;
      }
      if (taken.bytes >= ROUND.bytesPerTenant) break;
      if (taken.items >= CONTEST.itemsPerTenant && now < this.contestEndsAt) break;
    }
    for (const lane of refused) this.starved.join(lane);
    return grants;
  }
}
