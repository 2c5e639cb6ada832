export type { Queryable } from './database.js';
export { NotInTransactionError, Outbox } from './outbox.js';
export { OutboxRelay, type RelayOptions } from './relay.js';
export { CREATE_OUTBOX_SQL, DROP_OUTBOX_SQL } from './schema.js';
