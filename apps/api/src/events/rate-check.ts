import { groupBy, type WebhookEvent } from '#core';
import type { Problem } from '../http/problem.js';
import type { PublishRates } from './publish-rates.js';

interface Entry {
  event: WebhookEvent;
  /** Those of its tenants for which it is no repeat of a stored event. Only tenants with a limit are looked up. */
  newFor: string[];
  resolve: () => void;
  reject: (error: unknown) => void;
}

/**
 * Decides which events of one request their tenants' rate limits let in. Each tenant gets one verdict for the whole
 * request, so its events are not let in out of order. An event for several tenants is stored for all or none, so it is
 * let in unless all of them are over their limits.
 */
export class RateCheck {
  /** Undefined until an event has a tenant with a limit. From then on all events wait here, which keeps their order. */
  private waiting: Entry[] | undefined;
  private readonly verdicts = new Map<string, Problem | 'admitted'>();
  /** For each tenant's key, why an event with it was rejected. No later one may pass that event. */
  private readonly stoppedKeys = new Map<string, Problem>();

  constructor(private readonly rates: Pick<PublishRates, 'rateOf' | 'areStored' | 'charge'>) {}

  /** Undefined if the event can go on at once. Otherwise `decide` settles the promise, and rejects it with any 429. */
  join(event: WebhookEvent): Promise<void> | undefined {
    const tenants = tenantsOf(event);
    if (!this.waiting && !tenants.some((tenant) => this.isLimited(tenant))) return undefined;
    return new Promise((resolve, reject) => {
      (this.waiting ??= []).push({ event, newFor: tenants, resolve, reject });
    });
  }

  /** Settles the events that have joined, in their order. Call it once for each part of a batch. */
  decide(): void {
    const entries = this.waiting?.splice(0);
    if (!entries) return;
    this.settle(entries).catch((error: unknown) => {
      for (const { reject } of entries) reject(error);
    });
  }

  private async settle(entries: Entry[]): Promise<void> {
    await this.findRepeats(entries);
    await this.charge(entries);
    const overLimit = this.findOverLimit(entries);
    for (const entry of entries) {
      const keys = keysOf(entry);
      const problem = overLimit.get(entry) ?? keys.map((key) => this.stoppedKeys.get(key)).find(Boolean);
      if (problem) {
        for (const key of keys) this.stoppedKeys.set(key, problem);
        entry.reject(problem);
      } else entry.resolve();
    }
  }

  /** A repeat stores nothing, so it is free. Otherwise a batch that is sent again would pay for its stored events again. */
  private async findRepeats(entries: Entry[]): Promise<void> {
    const copies = entries.flatMap((entry) =>
      entry.newFor
        .filter((tenant) => this.isLimited(tenant))
        .map((tenant) => ({ entry, tenant, id: entry.event.id })),
    );
    const areStored = await this.rates.areStored(copies);
    for (const [index, { entry, tenant }] of copies.entries()) {
      if (areStored[index]) entry.newFor = entry.newFor.filter((other) => other !== tenant);
    }
  }

  private async charge(entries: Entry[]): Promise<void> {
    const owing = entries.flatMap(({ newFor }) => newFor).filter((tenant) => this.isLimited(tenant));
    for (const [tenant, { length }] of groupBy(owing, (tenant) => tenant)) {
      if (this.problemOf(tenant)) continue;
      const problem = await this.rates.charge(tenant, length, this.verdicts.has(tenant) ? 'admitted' : 'new');
      this.verdicts.set(tenant, problem ?? 'admitted');
    }
  }

  /** Goes backwards: if an event is let in because one of its tenants has room, so are the earlier ones of its key. */
  private findOverLimit(entries: Entry[]): Map<Entry, Problem> {
    const overLimit = new Map<Entry, Problem>();
    const neededKeys = new Set<string>();
    for (const entry of entries.toReversed()) {
      const keys = keysOf(entry);
      const problems = entry.newFor.map((tenant) => this.problemOf(tenant));
      const [problem] = problems;
      if (problem && problems.every(Boolean) && !keys.some((key) => neededKeys.has(key))) {
        overLimit.set(entry, problem);
      } else for (const key of keys) neededKeys.add(key);
    }
    return overLimit;
  }

  private isLimited(tenant: string): boolean {
    return this.rates.rateOf(tenant) !== undefined;
  }

  private problemOf(tenant: string): Problem | undefined {
    const verdict = this.verdicts.get(tenant);
    return verdict === 'admitted' ? undefined : verdict;
  }
}

function tenantsOf({ tenant, tenants }: WebhookEvent): string[] {
  return tenants ?? [tenant];
}

/** The event's ordering key, once for each tenant that it is new for. */
function keysOf({ event: { key }, newFor }: Entry): string[] {
  return key ? newFor.map((tenant) => `${key.toString('hex')} ${tenant}`) : [];
}
