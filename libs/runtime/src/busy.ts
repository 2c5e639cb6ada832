const SAMPLE_MS = 100;
const BUSY_SHARE = 0.6;

let sampledAt = 0;
let sample = performance.eventLoopUtilization();
let wasBusy = false;

/** Whether this thread has lately had little time to spare. */
export function isBusy(): boolean {
  const now = performance.now();
  if (now - sampledAt >= SAMPLE_MS) {
    const before = sample;
    sampledAt = now;
    sample = performance.eventLoopUtilization();
    wasBusy = performance.eventLoopUtilization(sample, before).utilization > BUSY_SHARE;
  }
  return wasBusy;
}
