/** A slot covers a delivery from the loading of its body to its answer, so these bound sockets and memory. */
const MAX_SLOTS = 4096;
const MAX_BYTES = 128 * 1024 * 1024;
const BYTES_PER_SLOT = MAX_BYTES / MAX_SLOTS;

/** How a lane's receiver has been answering. `hanging` is slow to the point of timing out. */
export type Pace = 'unknown' | 'quick' | 'slow' | 'hanging';

class Usage {
  slots = 0;
  bytes = 0;

  add(slots: number, bytes: number): void {
    this.slots += slots;
    this.bytes += bytes;
  }

  isBelow(share: number): boolean {
    return this.slots < MAX_SLOTS * share && this.bytes < MAX_BYTES * share;
  }
}

/** The slots and bytes of one process. */
export class Capacity {
  readonly all = new Usage();
  readonly notQuick = new Usage();
  private readonly notQuickByTenant = new Map<string, Usage>();

  notQuickOf(tenant: string): Usage {
    const usage = this.notQuickByTenant.get(tenant) ?? new Usage();
    this.notQuickByTenant.set(tenant, usage);
    return usage;
  }
}

/** One lane's part of a `Capacity`. */
export class Share {
  private readonly own = new Usage();
  private readonly tenantsNotQuick: Usage;
  private currentPace: Pace = 'unknown';

  constructor(
    private readonly capacity: Capacity,
    tenant: string,
  ) {
    this.tenantsNotQuick = capacity.notQuickOf(tenant);
  }

  get slots(): number {
    return this.own.slots;
  }

  get pace(): Pace {
    return this.currentPace;
  }

  set pace(pace: Pace) {
    if (pace === this.currentPace) return;
    const { slots, bytes } = this.own;
    this.add(-slots, -bytes);
    this.currentPace = pace;
    this.add(slots, bytes);
  }

  /** The last slots are kept for quick lanes and for lanes with none, so a quiet endpoint never waits behind busy ones. */
  mayTake(bytes: number): boolean {
    const { all, notQuick } = this.capacity;
    const isFirst = this.own.slots === 0;
    if (this.pace === 'quick') return all.isBelow(isFirst ? 1 : 7 / 8);
    // A lane needs one request to show that it is quick, so it gets one even when slow lanes hold half of the slots.
    if (isFirst && this.pace !== 'hanging') {
      if (this.tenantsNotQuick.isBelow(1 / 256)) return all.isBelow(15 / 16);
      if (bytes <= BYTES_PER_SLOT) return all.isBelow(3 / 4);
    }
    return notQuick.isBelow(1 / 2) && all.isBelow(7 / 8);
  }

  take(bytes: number): void {
    this.add(1, bytes);
  }

  giveBack(bytes: number): void {
    this.add(-1, -bytes);
  }

  private add(slots: number, bytes: number): void {
    this.own.add(slots, bytes);
    this.capacity.all.add(slots, bytes);
    if (this.pace === 'quick') return;
    this.capacity.notQuick.add(slots, bytes);
    this.tenantsNotQuick.add(slots, bytes);
  }
}
