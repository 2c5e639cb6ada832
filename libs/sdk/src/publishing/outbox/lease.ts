import { type Queryable, select } from './database.js';

const TAKE = `
  WITH taken AS (
    INSERT INTO hookline_outbox_lease AS lease (holder, expires_at)
    VALUES ($1, now() + $2 * interval '1 millisecond')
    ON CONFLICT (is_only_row) DO UPDATE SET holder = excluded.holder, expires_at = excluded.expires_at
    WHERE lease.holder = excluded.holder OR lease.expires_at < now()
    RETURNING holder
  )
  SELECT holder FROM taken`;

const RELEASE = 'DELETE FROM hookline_outbox_lease WHERE holder = $1';
const CHECKS_PER_TERM = 5;

/** Says which relay works. A row, not a lock, so that it runs out on a frozen holder and needs no session. */
export class Lease {
  private readonly holder = crypto.randomUUID();
  private wasGranted = false;
  private nextCheckAt = 0;

  constructor(
    private readonly database: Queryable,
    private readonly termMs: number,
  ) {}

  /** Takes or renews the lease a few times in a term, and in between gives the last answer. */
  async isHeld(): Promise<boolean> {
    const now = performance.now();
    if (now >= this.nextCheckAt) {
      this.wasGranted = (await select(this.database, TAKE, [this.holder, this.termMs])).length > 0;
      this.nextCheckAt = now + this.termMs / CHECKS_PER_TERM;
    }
    return this.wasGranted;
  }

  /** Then waits longer than the others do before it asks again, so that one of them gets it. */
  async release(): Promise<void> {
    if (this.wasGranted) this.nextCheckAt = performance.now() + (2 * this.termMs) / CHECKS_PER_TERM;
    this.wasGranted = false;
    await this.database.query(RELEASE, [this.holder]);
  }
}
