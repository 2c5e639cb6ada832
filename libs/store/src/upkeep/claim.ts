/** How many dead letters or rejections a process claims at once to copy to Kafka, and how long a claim lasts. */
export const CLAIM = { rows: 500, bytes: 8 * 1024 * 1024, interval: `interval '15 seconds'` };
