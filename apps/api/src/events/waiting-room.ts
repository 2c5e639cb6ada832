/**
 * Room that tenants share. One may hold no more than is still free, so the tenant that fills the room is the one that
 * is turned away. One that holds nothing is always let in, so no request is too large ever to fit.
 */
export class WaitingRoom {
  private readonly held = new Map<string, number>();

  constructor(private free: number) {}

  /** Gives the function that leaves the room, or undefined if the tenant has had its share. */
  enter(tenant: string, size: number): (() => void) | undefined {
    const held = this.held.get(tenant) ?? 0;
    if (held > 0 && held + size > this.free - size) return undefined;
    this.add(tenant, size);
    return () => this.add(tenant, -size);
  }

  private add(tenant: string, size: number): void {
    const held = (this.held.get(tenant) ?? 0) + size;
    if (held > 0) this.held.set(tenant, held);
    else this.held.delete(tenant);
    this.free -= size;
  }
}
