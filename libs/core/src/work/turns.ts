/** A round-robin queue with two levels: tenants take turns, and so do the members of each. */
export class Turns<Kind extends { readonly tenant: string }> {
  // Maps and Sets keep the order of insertion, so to remove and add again is to go to the back of the line.
  private readonly tenants = new Map<string, Set<Kind>>();

  get isEmpty(): boolean {
    return this.tenants.size === 0;
  }

  /** The member that `next` would take. Those that join do not change it. */
  get first(): Kind | undefined {
    return this.tenants.values().next().value?.values().next().value;
  }

  countOf(tenant: string): number {
    return this.tenants.get(tenant)?.size ?? 0;
  }

  /** One that is already in line keeps its place. */
  join(member: Kind): void {
    const line = this.tenants.get(member.tenant);
    if (line) line.add(member);
    else this.tenants.set(member.tenant, new Set([member]));
  }

  /** Takes the next member out of line, and sends its tenant to the back. */
  next(): Kind | undefined {
    for (const tenant of this.tenants.keys()) return this.nextOf(tenant);
    return undefined;
  }

  /** The same, for a given tenant. */
  nextOf(tenant: string): Kind | undefined {
    const line = this.tenants.get(tenant);
    const member = line?.values().next().value;
    if (!line || !member) return undefined;
    line.delete(member);
    this.tenants.delete(tenant);
    if (line.size > 0) this.tenants.set(tenant, line);
    return member;
  }
}

/** Runs tasks one at a time. Tenants take turns, and each one's tasks keep their order. */
export class TenantQueue {
  private readonly tasks = new Turns<{ tenant: string; run: () => Promise<void> }>();

  /** It includes the task that is running. */
  countOf(tenant: string): number {
    return this.tasks.countOf(tenant);
  }

  run<Result>(tenant: string, task: () => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      const isIdle = this.tasks.isEmpty;
      this.tasks.join({ tenant, run: () => task().then(resolve, reject) });
      if (isIdle) void this.drain();
    });
  }

  /** A task stays in line until it ends, so a tenant that joins meanwhile goes before the next task of this one. */
  private async drain(): Promise<void> {
    for (let task = this.tasks.first; task; task = this.tasks.first) {
      await task.run();
      this.tasks.next();
    }
  }
}
