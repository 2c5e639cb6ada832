/** How much a process takes at once of what is owed to Kafka, and how long before another may take it again. */
export const CLAIM = { rows: 500, bytes: 8 * 1024 * 1024, interval: `interval '15 seconds'` };
