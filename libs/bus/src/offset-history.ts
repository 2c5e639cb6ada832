import { SECOND } from '#core';

const SHORTEST_SPAN_MS = 10 * SECOND;
const LONGEST_SPAN_MS = 60 * SECOND;

/** The partitions' end offsets at one time, by partition name. */
export interface Ends {
  at: number;
  offsets: Map<string, number>;
}

/** Recent end offsets, for rates that do not depend on the times that producers put on their records. */
export class OffsetHistory {
  private readings: Ends[] = [];

  add(ends: Ends): void {
    this.readings = [...this.readings.filter(({ at }) => ends.at - at <= LONGEST_SPAN_MS), ends];
  }

  /** Of the readings that are neither too old nor too new for a rate, the one that is nearest `spanMs` old. */
  baselineFor(now: number, spanMs: number): Ends | undefined {
    const distanceOf = ({ at }: Ends): number => Math.abs(now - at - spanMs);
    return this.readings
      .filter(({ at }) => now - at >= SHORTEST_SPAN_MS && now - at <= LONGEST_SPAN_MS)
      .sort((a, b) => distanceOf(a) - distanceOf(b))[0];
  }
}
