import { encodeEvent } from '../encode-event.js';
import type { AnyEvents, EventDefaults, EventOf } from '../event.js';
import { type Queryable, select } from './database.js';

const CURRENT_TRANSACTION = 'SELECT txid_current()::text AS id';

// Outside a transaction each statement has an id of its own, so nothing is written. Nor is it if a
// rollback gets in between the two statements.
const INSERT_IN_TRANSACTION = `
  WITH inserted AS (
    INSERT INTO hookline_outbox (event, bytes)
    SELECT event::json, bytes FROM unnest($1::text[], $2::int[]) WITH ORDINALITY AS given (event, bytes, place)
    WHERE txid_current() = $3::bigint
    ORDER BY place
  )
  SELECT true AS is_stored WHERE txid_current() = $3::bigint`;

export class NotInTransactionError extends Error {
  override readonly name = 'NotInTransactionError';

  constructor() {
    super(
      'The outbox needs an open transaction, and stored nothing. Await `publish` with the manager that ' +
        "TypeORM's `transaction` gives, or with a pg client after BEGIN; not with a pool or a data source.",
    );
  }
}

/** Stores events in the service's own transaction, for an `OutboxRelay` to send once it commits. */
export class Outbox<Events = AnyEvents> {
  private readonly defaults: EventDefaults;

  constructor({ defaults = {} }: { defaults?: EventDefaults } = {}) {
    this.defaults = defaults;
  }

  /** Gives the event's id. */
  async publish(manager: Queryable, event: EventOf<Events>): Promise<string> {
    const [id] = (await this.publishAll(manager, [event])) as [string];
    return id;
  }

  async publishAll(manager: Queryable, events: readonly EventOf<Events>[]): Promise<string[]> {
    const encoded = events.map((event) => encodeEvent(event, this.defaults));
    // After `pool.query('BEGIN')` a pool passes for a transaction, until it is busy.
    if ('idleCount' in manager) throw new NotInTransactionError();
    const [transaction] = await select<{ id: string }>(manager, CURRENT_TRANSACTION);
    const [confirmation] = await select<object>(manager, INSERT_IN_TRANSACTION, [
      encoded.map(({ json }) => json),
      encoded.map(({ bytes }) => bytes),
      transaction?.id,
    ]);
    if (!confirmation) throw new NotInTransactionError();
    return encoded.map(({ id }) => id);
  }
}
