// How a filter compares two values. Times are compared as moments, however each side spells them.
import { readTime } from '../time.js';
import { spend } from '../work/steps.js';

const DECIMAL = /^(-?\d{1,40})(?:\.(\d{1,40}))?$/;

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
  // A region's offset, as for Europe/Paris, is slow to look up.
  spend(typeof value === 'string' && value.includes('/') ? 4000 : 100);
  const { utc } = readTime(value, 'dates');
  return utc && utc.slice(0, 19) + utc.slice(20, -1).replace(/0+$/, '');
}

/** Only `created_at` is known to be a time. Elsewhere, digits could as well be an amount or an id. */
export function operandOf(value: unknown, isTimeField: boolean): unknown {
  const isCandidate = isTimeField || (typeof value === 'string' && Number.isNaN(Number(value)));
  const moment = isCandidate ? momentOf(value) : undefined;
  return moment === undefined ? value : new TimeOperand(moment, value as string | number);
}

export function isEqual(value: unknown, operand: unknown): boolean {
  if (operand instanceof TimeOperand) return momentOf(value) === operand.moment;
  return value === operand;
}

/** Gives below zero if a value comes before the operand, zero if they are level, and NaN if they have no order. */
export function orderAgainst(operand: unknown): (value: unknown) => number {
  if (operand instanceof TimeOperand) {
    return (value) => {
      const moment = momentOf(value);
      return moment === undefined ? orderOf(value, operand.written) : orderOf(moment, operand.moment);
    };
  }
  if (typeof operand === 'number') {
    const epoch = momentOf(String(operand));
    return (value) => {
      const time = epoch && operandOf(value, false);
      return time instanceof TimeOperand ? orderOf(time.moment, epoch) : orderOf(value, operand);
    };
  }
  const wanted = decimalOf(operand);
  return (value) => {
    const decimal = wanted === undefined ? undefined : decimalOf(value);
    return decimal === undefined ? orderOf(value, operand) : orderOf(decimal, wanted);
  };
}

/** Amounts and long ids are often sent as text, where "99.50" would come after "100.00". All are scaled alike. */
function decimalOf(value: unknown): bigint | undefined {
  if (typeof value !== 'string') return undefined;
  spend(20);
  const [, whole, fraction = ''] = DECIMAL.exec(value) ?? [];
  return whole === undefined ? undefined : BigInt(whole + fraction.padEnd(40, '0'));
}

function orderOf(value: unknown, operand: unknown): number {
  if (typeof value !== typeof operand) return NaN;
  if (value === operand) return 0;
  return (value as string) < (operand as string) ? -1 : 1;
}
