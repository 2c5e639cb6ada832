import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { SECOND, groupBy } from '#core';
import { Batcher, Log, retryUntilDone } from '#runtime';
import { takeTokens } from '#store';

export interface Reservation {
  tenant: string;
  tokens: number;
  /** Told how long it is until the tokens may be used. */
  onReserved: (waitMs: number) => void;
}

/**
 * Reserves deliveries under tenants' rate limits. A reservation is never refused: it adds to the debt of the tenant's
 * bucket, and waits until that is paid. So lanes are served in the order that they asked, whichever process has them.
 */
@Injectable()
export class TenantRates {
  private readonly reservations = new Batcher<Reservation>({ items: 500 }, (batch) => this.write(batch));

  constructor(
    private readonly db: EntityManager,
    private readonly log: Log,
  ) {}

  reserve(reservation: Reservation): void {
    this.reservations.add(reservation);
  }

  private async write(batch: Reservation[]): Promise<void> {
    const byTenant = groupBy(batch, ({ tenant }) => tenant);
    const requests = [...byTenant].map(([tenant, own]) => ({
      tenant,
      tokens: own.reduce((sum, { tokens }) => sum + tokens, 0),
      spare: 0,
      mayBeRefused: false,
    }));
    const grants = await retryUntilDone(this.log, "reserve deliveries under tenants' rate limits", () =>
      takeTokens(this.db, 'delivery', requests),
    );
    for (const [tenant, own] of byTenant) {
      const grant = grants.get(tenant);
      let balance = grant ? grant.balance + grant.granted : Infinity;
      for (const { tokens, onReserved } of own) {
        balance -= tokens;
        onReserved(grant ? Math.max((-balance / grant.rate) * SECOND, 0) : 0);
      }
    }
  }
}
