// The other lanes of the simulated lane's process, as far as they compete with it.
import assert from 'node:assert/strict';
import type { PacedWorker } from '#core';
import { Capacity } from '../../apps/delivery/src/scheduling/capacity.js';

export const RESOURCES = ['slots', 'queue', 'results', 'processor'] as const;
type Resource = (typeof RESOURCES)[number];

const ALL = 100_000;

export class Neighbours {
  readonly capacity = new Capacity();
  /** What they have used up. */
  readonly uses = new Set<Resource>();
  readonly pacer = {
    mayRun: (worker: PacedWorker) => {
      if (this.uses.has('processor')) this.waiting.add(worker);
      return !this.uses.has('processor');
    },
  };
  private readonly waiting = new Set<PacedWorker>();
  private readonly tenant = this.capacity.of('own');
  private slotsBefore = 0;

  use(resource: Resource, isUsedUp: boolean) {
    if (isUsedUp === this.uses.has(resource)) return;
    if (isUsedUp) this.uses.add(resource);
    else this.uses.delete(resource);
    if (resource === 'slots') this.capacity.all.slots += isUsedUp ? ALL : -ALL;
    if (resource === 'queue') this.tenant.queued += isUsedUp ? ALL : -ALL;
  }

  leave() {
    for (const resource of RESOURCES) this.use(resource, false);
  }

  /** Resumes the lanes that waited for the processor. */
  passTurn() {
    const resumed = [...this.waiting];
    this.waiting.clear();
    for (const worker of resumed) worker.resume();
  }

  /** Call after each step. */
  check() {
    const hasRoom = !this.uses.has('slots') && !this.uses.has('results');
    assert(hasRoom || this.tenant.slots <= this.slotsBefore, 'limit: a slot was taken without room');
    this.slotsBefore = this.tenant.slots;
  }

  checkAllIsGivenBack() {
    const { tenant } = this;
    const { all } = this.capacity;
    const held = [all.slots, all.bytes, tenant.slots, tenant.bytes, tenant.bodies.size, tenant.queued];
    assert.deepEqual(held, [0, 0, 0, 0, 0, 0], 'a slot, a body or a place in the queue was not given back');
  }
}
