/**
 * The counts of steps used, up to `mostUsed`, at which a retrying delivery belongs to this step. One that has
 * only been probed belongs to the first, and one that got further on a longer schedule to the last.
 */
export function stepsUsedAt(step: string, schedule: string[], mostUsed: number): number[] {
  const counts = Array.from({ length: mostUsed + 1 }, (_, used) => used);
  return counts.filter((used) => schedule[Math.min(Math.max(used, 1), schedule.length) - 1] === step);
}
