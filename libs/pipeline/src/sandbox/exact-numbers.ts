// Carries a payload's numbers through a script, whose own are doubles, without changing a digit.

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const INTEGER = /^-?\d{1,100}$/;
/** A number with no more digits than this survives a double, so a script may well have written it itself. */
const SAFE_DIGITS = 15;

/**
 * - An integer beyond 2^53 becomes a BigInt.
 * - Any other number that a double would change gets a stand-in: the nearest double that stands for nothing else.
 * - A number that a double would only respell, such as 1.50, is known again by its name and value.
 */
export class ExactNumbers {
  /** The JSON for the script. */
  readonly json: string;
  /** The stand-ins in it that are to become BigInts, with their digits. */
  readonly bigIntegers: [standIn: number, digits: string][] = [];
  /** How to write a value wherever it turns up. */
  private readonly byValue = new Map<number, string>();
  /** How each value was written under each name, last first. */
  private readonly byName = new Map<string, string[]>();
  /** The doubles that are in use, each with where to look for a free one, if that is known. */
  private readonly taken = new Map<number, number | undefined>();

  constructor(json: string) {
    const isPlain = (json.match(STRING_OR_NUMBER) ?? []).every(
      (token) => token.startsWith('"') || (String(Number(token)) === token && !isBigInteger(token)),
    );
    this.json = isPlain ? json : this.withStandIns(json);
  }

  /** Gives the script's JSON the payload's digits again, unless they add over `room` characters. Call it once. */
  restoreIn(json: string, room: number): string | undefined {
    if (this.byName.size === 0 && this.byValue.size === 0) return json;
    let added = 0;
    const restored = replaceNumbers(json, (token, name) => {
      const spelling = this.spellingOf(token, name);
      added += Math.max(0, spelling.length - token.length);
      return added > room ? '' : spelling;
    });
    return added > room ? undefined : restored;
  }

  private spellingOf(token: string, name: string): string {
    const value = Number(token);
    // Only a BigInt is written otherwise than a double would be.
    if (isBigInteger(token) && String(value) !== token) return token;
    const spellings = this.byName.get(`${name}${value}`);
    return (spellings?.[1] ? spellings.pop() : spellings?.[0]) ?? this.byValue.get(value) ?? token;
  }

  private withStandIns(json: string): string {
    const inexact = new Set<string>();
    replaceNumbers(json, (token, name) => {
      const value = Number(token);
      if (isBigInteger(token) || digitsOf(token) !== digitsOf(String(value))) {
        inexact.add(token);
        return '';
      }
      this.taken.set(value, undefined);
      const spellings = this.byName.get(`${name}${value}`);
      if (spellings) spellings.push(token);
      else this.byName.set(`${name}${value}`, [token]);
      // Not a whole number, or a count that the script makes could go out as 2.0.
      if (!Number.isInteger(value) && !this.byValue.has(value)) this.byValue.set(value, token);
      return '';
    });
    for (const spellings of this.byName.values()) spellings.reverse();

    // Integers go first, so that no decimal's stand-in is written with an integer's digits.
    const standIns = new Map<string, string>();
    for (const token of [...inexact].sort((a, b) => Number(isBigInteger(b)) - Number(isBigInteger(a)))) {
      const standIn = this.takeNear(Number(token), isBigInteger(token) ? 0 : SAFE_DIGITS);
      if (isBigInteger(token)) this.bigIntegers.push([standIn, token]);
      else this.byValue.set(standIn, token);
      standIns.set(token, String(standIn));
    }
    return standIns.size === 0 ? json : replaceNumbers(json, (token) => standIns.get(token) ?? token);
  }

  /** Takes the first free double from `value` outwards that needs more than so many digits. */
  private takeNear(value: number, digits: number): number {
    let free =
      (value < 0 || Object.is(value, -0) ? -1 : 1) * Math.min(Math.max(Math.abs(value), 1e-307), 1e308);
    const passed: number[] = [];
    while (this.taken.has(free) || digitsOf(String(free)).length <= digits) {
      passed.push(free);
      free = this.taken.get(free) ?? nextDouble(free);
    }
    for (const other of passed) this.taken.set(other, free);
    this.taken.set(free, undefined);
    return free;
  }
}

/** A number's name is the last string before it. */
function replaceNumbers(json: string, replace: (token: string, name: string) => string): string {
  let name = '';
  return json.replace(STRING_OR_NUMBER, (token) => {
    if (!token.startsWith('"')) return replace(token, name);
    name = token.slice(0, 100);
    return token;
  });
}

function isBigInteger(token: string): boolean {
  return token.length > SAFE_DIGITS && INTEGER.test(token) && !Number.isSafeInteger(Number(token));
}

/** The significant digits. */
function digitsOf(token: string): string {
  return /[1-9](?:\d*[1-9])?/.exec(token.replace(/[eE].*/, '').replace('.', ''))?.[0] ?? '';
}

const bits = new DataView(new ArrayBuffer(8));

function nextDouble(value: number): number {
  bits.setFloat64(0, value);
  bits.setBigUint64(0, bits.getBigUint64(0) + 1n);
  return bits.getFloat64(0);
}
