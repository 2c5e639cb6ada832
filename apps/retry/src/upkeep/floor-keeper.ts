import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { MINUTE, SECOND } from '#core';
import { keepFloors } from '#store';

const LOOK_BACK_INTERVAL_MS = 20 * SECOND;
/** How long before it is stored a delivery may be due, by a slow statement and a slow clock together. */
const MOST_LATENESS_MS = MINUTE;

/** Keeps the floors that scans of open deliveries start from while an old snapshot is held. */
@Injectable()
export class FloorKeeper {
  private lookedBackAt = Date.now();

  constructor(private readonly db: EntityManager) {}

  async keep(): Promise<void> {
    const now = Date.now();
    const sinceMs = now - this.lookedBackAt;
    if (sinceMs < LOOK_BACK_INTERVAL_MS) return keepFloors(this.db, 0);
    await keepFloors(this.db, sinceMs + MOST_LATENESS_MS);
    this.lookedBackAt = now;
  }
}
