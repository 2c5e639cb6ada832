const SAMPLE_MS = 100;
const SHARES = { busy: 0.6, full: 0.95 };

let sampledAt = 0;
let sample = performance.eventLoopUtilization();
let share = 0;

/** How much of its time this thread has lately been at work. When it is `full`, work is piling up. */
export function threadLoad(): 'light' | 'busy' | 'full' {
  const now = performance.now();
  if (now - sampledAt >= SAMPLE_MS) {
    const before = sample;
    sampledAt = now;
    sample = performance.eventLoopUtilization();
    share = performance.eventLoopUtilization(sample, before).utilization;
  }
  if (share > SHARES.full) return 'full';
  return share > SHARES.busy ? 'busy' : 'light';
}
