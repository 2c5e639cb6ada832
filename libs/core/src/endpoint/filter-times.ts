// A filter compares times as moments, however each side spells them.
import { readTime } from '../time.js';

/** A time in a filter. */
export class TimeOperand {
  constructor(
    readonly moment: string,
    /** What a value that is no time is compared with. */
    readonly written: string | number,
  ) {}
}

/** Text that sorts as the moments do, to any precision. A date is its midnight in UTC, and a number an epoch. */
export function momentOf(value: unknown): string | undefined {
  if (typeof value !== 'string' && typeof value !== 'number') return undefined;
  const { utc } = readTime(value, 'dates');
  return utc && utc.slice(0, 19) + utc.slice(20, -1).replace(/0+$/, '');
}

/** Only `created_at` is known to be a time. Elsewhere, digits could as well be an amount or an id. */
export function operandOf(value: unknown, isTimeField: boolean): unknown {
  const isCandidate = isTimeField || (typeof value === 'string' && Number.isNaN(Number(value)));
  const moment = isCandidate ? momentOf(value) : undefined;
  return moment === undefined ? value : new TimeOperand(moment, value as string | number);
}

/** Below zero if the value comes before the operand, zero if they are equal, and NaN if they cannot be compared. */
export function orderOf(value: unknown, operand: unknown): number {
  if (operand instanceof TimeOperand) {
    const moment = momentOf(value);
    return moment === undefined ? orderOf(value, operand.written) : orderOf(moment, operand.moment);
  }
  if ((value ?? null) === operand) return 0;
  if (typeof value !== typeof operand || typeof value === 'object') return NaN;
  return (value as string | number) < (operand as string | number) ? -1 : 1;
}
