/** Gives the upper middle value of an even count, and NaN for an empty list. */
export function median(values: number[]): number {
  return [...values].sort((a, b) => a - b)[Math.floor(values.length / 2)] ?? NaN;
}
