// A tenant's own retention and rates.
export * from './limits.js';
export * from './taken-ids.js';
export * from './tenant-retention.js';
export * from './token-buckets.js';
