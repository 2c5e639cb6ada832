import { hasScripts, layOut } from '#core';
import type { MadeBody, OutgoingDelivery } from '#pipeline';
import type { LoadedDelivery, StoredMessage } from '#store';

/** A slot covers a delivery from the loading of its body to its answer, so these bound sockets and memory. */
const MAX_SLOTS = 4096;
const MAX_BYTES = 128 * 1024 * 1024;

/** A body up to this size counts for each slot. A larger one is shared, and a socket copies this much at a time. */
const BYTES_PER_SLOT = MAX_BYTES / MAX_SLOTS;

/**
 * How full the process may be for a lane to take a slot. Any receiver can stop answering, so what protects tenants
 * from each other is the row, which goes by the part of the process that the lane's tenant holds. The column protects
 * a tenant's quick webhooks from its slow ones, and each idle one from the busy.
 */
const CEILINGS = [
  { holdsUpTo: 1 / 512, idle: 1, quick: 0.98, trial: 0.94, slow: 0.8 },
  { holdsUpTo: 1 / 64, idle: 0.92, quick: 0.9, trial: 0.82, slow: 0.76 },
  { holdsUpTo: 1 / 8, idle: 0.74, quick: 0.72, trial: 0.69, slow: 0.66 },
];
const HEAVY_TENANTS_CEILING = { idle: 0.625, quick: 0.6, trial: 0.56, slow: 0.5 };

/** A tenant with fewer slots than this, and nothing queued, asks for next to nothing. */
const FEW_SLOTS = 8;
const MANY_QUEUED = 4096;

/** How a lane's receiver has been answering. One that has yet to answer is `slow`, and one that times out `hanging`. */
export type Pace = 'quick' | 'slow' | 'hanging';

/** A large body, held and counted once for all the slots that need it. */
export interface SharedBody {
  readonly key: string;
  readonly bytes: number;
  holders: number;
  /** Undefined until it is loaded. */
  message?: StoredMessage;
  /** In place of `message`, for one that scripts make. */
  made?: MadeBody;
}

/** The room that a large body takes once its scripts have run. */
export type MadeSize = Pick<SharedBody, 'key' | 'bytes'>;

export type ReadyDelivery = LoadedDelivery & Pick<OutgoingDelivery, 'prepared'>;

/** A work item, as its lane's share sees it. */
export interface SlotHolder {
  readonly ticket: { event: number; bytes: number };
  /** The large bodies of its slot: the stored one first, and then any in another shape. */
  bodies: SharedBody[] | undefined;
  /** Set once its scripts have made a large body. Any later slot is taken with room for that. */
  madeSize?: MadeSize;
}

class Usage {
  slots = 0;
  bytes = 0;

  /** The part of the process that this would be with so many more bytes. */
  partWith(bytes: number): number {
    return Math.max(this.slots / MAX_SLOTS, (this.bytes + bytes) / MAX_BYTES);
  }
}

/** What one tenant holds of a process. */
class TenantUsage extends Usage {
  readonly bodies = new Map<string, SharedBody>();
  /** Its items that wait for a slot. */
  queued = 0;

  get isQuiet(): boolean {
    return this.queued === 0 && this.slots < FEW_SLOTS;
  }

  get isBacklogged(): boolean {
    return this.queued >= MANY_QUEUED;
  }
}

/** The slots and bytes of one process. */
export class Capacity {
  readonly all = new Usage();
  private readonly byTenant = new Map<string, TenantUsage>();

  of(tenant: string): TenantUsage {
    let usage = this.byTenant.get(tenant);
    if (!usage) this.byTenant.set(tenant, (usage = new TenantUsage()));
    return usage;
  }
}

/** One lane's part of a `Capacity`. */
export class Share {
  readonly tenant: TenantUsage;
  slots = 0;
  pace: Pace = 'slow';

  constructor(
    private readonly capacity: Capacity,
    tenant: string,
  ) {
    this.tenant = capacity.of(tenant);
  }

  mayTake({ event, bytes }: SlotHolder['ticket'], madeSize?: MadeSize): boolean {
    const isNewBody = bytes > BYTES_PER_SLOT && !this.tenant.bodies.has(String(event));
    return this.hasRoomFor(
      Math.min(bytes, BYTES_PER_SLOT) + (isNewBody ? bytes : 0) + this.addedBy(madeSize),
    );
  }

  take(holder: SlotHolder): void {
    const { ticket, madeSize } = holder;
    this.add(1, Math.min(ticket.bytes, BYTES_PER_SLOT));
    if (ticket.bytes > BYTES_PER_SLOT) this.hold(holder, { key: String(ticket.event), bytes: ticket.bytes });
    if (madeSize) this.hold(holder, madeSize);
  }

  /** Gives the delivery with the body that all its event's slots share, in place of its own. */
  withSharedBody(holder: SlotHolder, delivery: LoadedDelivery): LoadedDelivery {
    const { event, bytes } = holder.ticket;
    const stored = bytes > BYTES_PER_SLOT ? holder.bodies?.[0] : undefined;
    if (!stored) return delivery;
    const { shape } = delivery;
    const message = (stored.message ??= delivery.message);
    // The first two need no copy, and what scripts make is counted once its size is known.
    if (shape === null || shape === 'data' || hasScripts(shape)) return { ...delivery, message };
    const copy = this.hold(holder, { key: `${event} ${shape}`, bytes });
    copy.message ??= { ...message, body: layOut(message.body, shape) };
    return { ...delivery, message: copy.message, shape: null };
  }

  /**
   * Counts a body that scripts have made, and gives the copy that all slots with its event and shape share. Undefined
   * if there is no room for it, and the holder must wait for another slot.
   */
  withRoomFor(holder: SlotHolder, shape: LoadedDelivery['shape'], made: MadeBody): MadeBody | undefined {
    if (made.body.length <= BYTES_PER_SLOT) return made;
    const size = (holder.madeSize = { key: `${holder.ticket.event} ${shape}`, bytes: made.body.length });
    const added = this.addedBy(size);
    if (added > 0 && !this.hasRoomFor(added)) return undefined;
    return (this.hold(holder, size).made ??= made);
  }

  giveBack(holder: SlotHolder): void {
    this.add(-1, -Math.min(holder.ticket.bytes, BYTES_PER_SLOT));
    for (const body of holder.bodies ?? []) {
      if (--body.holders > 0) continue;
      this.tenant.bodies.delete(body.key);
      this.add(0, -body.bytes);
    }
    holder.bodies = undefined;
  }

  /** A slow lane needs one request, its `trial`, to show that it is quick. */
  private get claim(): keyof typeof HEAVY_TENANTS_CEILING {
    if (this.pace === 'quick') return this.slots === 0 ? 'idle' : 'quick';
    return this.pace === 'slow' && this.slots === 0 ? 'trial' : 'slow';
  }

  private hasRoomFor(bytes: number): boolean {
    const held = this.tenant.partWith(bytes);
    const ceilings = CEILINGS.find(({ holdsUpTo }) => held < holdsUpTo) ?? HEAVY_TENANTS_CEILING;
    return this.capacity.all.partWith(bytes) < ceilings[this.claim];
  }

  private addedBy(size: MadeSize | undefined): number {
    return size && !this.tenant.bodies.has(size.key) ? size.bytes : 0;
  }

  private hold(holder: SlotHolder, { key, bytes }: MadeSize): SharedBody {
    const body = this.tenant.bodies.get(key) ?? { key, bytes, holders: 0 };
    this.tenant.bodies.set(key, body);
    if (body.holders++ === 0) this.add(0, bytes);
    (holder.bodies ??= []).push(body);
    return body;
  }

  private add(slots: number, bytes: number): void {
    const { all } = this.capacity;
    this.slots += slots;
    this.tenant.slots += slots;
    this.tenant.bytes += bytes;
    all.slots += slots;
    all.bytes += bytes;
  }
}
