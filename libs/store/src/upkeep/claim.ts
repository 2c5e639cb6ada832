/**
 * How much of dead letters or rejections a process claims at once to copy to Kafka, and how long a claim lasts. The
 * bytes are few, since nothing else runs while their lines are made, and tickets wait behind them.
 */
export const CLAIM = { bytes: 1024 * 1024, interval: `interval '15 seconds'` };
