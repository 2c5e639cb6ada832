// JavaScript's own engine can take exponential time, and cannot be stopped. This one gives the same answers, counts
// its steps, and never tries a choice twice at one place. So a pattern with no lookaround and no backreference takes
// time in proportion to the text.
import { spendOrStop } from '#core';
import { MATCH, PatternProgram, type Instruction } from './pattern-program.js';

/** Most searches end within this many instructions for each character, and need not note their choices. */
const UNNOTED_PER_CHARACTER = 16;
/** These two bound a search's memory. Notes only save time, so they can be dropped. */
const MOST_NOTES = 250_000;
const LONGEST_TRAIL = 2 ** 24;
const PLACES_PER_NOTE = 30;
const UNSET = -1;

/** Stands in for a RegExp. It runs under the budget that is in use. */
export class Pattern {
  private readonly program: PatternProgram;

  constructor(private readonly regExp: RegExp) {
    this.program = new PatternProgram(regExp);
  }

  test(text: string): boolean {
    const search = new Search(this.program, text, this.regExp.unicode);
    const lastStart = this.program.isAnchored ? 0 : text.length;
    for (let start = 0; start <= lastStart; start += widthOf(search.codeAt(start))) {
      if (search.matches(this.program.entry, start)) return true;
    }
    return false;
  }

  /** Ajv tells patterns apart by this. */
  toString(): string {
    return this.regExp.toString();
  }
}

/** Pairs to go back to: an instruction and a place, or the complement of a register and its old value. */
const SHORT_TRAIL = new Int32Array(1024);

class Search {
  private readonly registers: number[] = [];
  private trail = SHORT_TRAIL;
  private trailLength = 0;
  private untilNotes: number;
  /** For the pattern and each lookaround, by its first instruction: the places at which each choice has been tried. */
  private notes: Map<number, Map<number | string, number>> | undefined;

  constructor(
    private readonly program: PatternProgram,
    private readonly text: string,
    private readonly isUnicode: boolean,
  ) {
    spendOrStop(4 + program.registers);
    for (let index = 0; index < program.registers; index++) this.registers.push(UNSET);
    this.untilNotes = UNNOTED_PER_CHARACTER * (text.length + 16);
  }

  matches(entry: number, start: number): boolean {
    const { instructions } = this.program;
    const base = this.trailLength;
    for (let at = entry, place = start; ;) {
      spendOrStop(1);
      this.untilNotes--;
      const instruction = instructions[at] ?? MATCH;
      switch (instruction.kind) {
        case 'match':
          this.keepOnlyRegisters(base);
          // Choices on the way to a match did not fail, so they must not be skipped the next time.
          this.notes?.delete(entry);
          return true;
        case 'choice':
          if (this.untilNotes < 0 && this.wasTried(entry, at, place, instruction.reads)) place = UNSET;
          else this.push(instruction.other, place);
          at = instruction.next;
          break;
        case 'loop': {
          const { loop, next, other, choice } = instruction;
          const count = this.read(loop.count);
          at = count < loop.min ? next : count < loop.max ? choice : other;
          break;
        }
        case 'character':
          place = this.pastCharacter(instruction, place);
          at = instruction.next;
          break;
        default:
          place = this.perform(instruction, place);
          at = instruction.next;
      }
      while (place === UNSET) {
        if (this.trailLength === base) return false;
        const value = this.trail[--this.trailLength] ?? 0;
        at = this.trail[--this.trailLength] ?? 0;
        if (at < 0) this.registers[~at] = value;
        else place = value;
      }
    }
  }

  codeAt(place: number): number {
    return this.isUnicode ? (this.text.codePointAt(place) ?? 0) : this.text.charCodeAt(place);
  }

  /** Like `perform`, it gives the place after the instruction, or `UNSET` if it fails. */
  private pastCharacter({ set, isBackward }: Instruction & { kind: 'character' }, place: number): number {
    if (place === (isBackward ? 0 : this.text.length)) return UNSET;
    const code = this.codeAt(isBackward ? place - (place > 1 ? widthOf(this.codeAt(place - 2)) : 1) : place);
    if (code >= 128) spendOrStop(2);
    return set.has(code) ? place + (isBackward ? -widthOf(code) : widthOf(code)) : UNSET;
  }

  private perform(
    instruction: Exclude<Instruction, { kind: 'match' | 'choice' | 'loop' | 'character' }>,
    place: number,
  ): number {
    switch (instruction.kind) {
      case 'start':
        return place === 0 ? place : UNSET;
      case 'end':
        return place === this.text.length ? place : UNSET;
      case 'edge':
        instruction.edge.lastIndex = place;
        return instruction.edge.test(this.text) ? place : UNSET;
      case 'look':
        return this.matches(instruction.other, place) === instruction.isNegative ? UNSET : place;
      case 'start loop':
        this.write(instruction.loop.count, 0);
        return place;
      case 'round': {
        const { min, max, count, start } = instruction.loop;
        const rounds = this.read(count);
        this.write(start, rounds < min ? UNSET : place);
        if (rounds < min || max !== Infinity) this.write(count, rounds + 1);
        for (const capture of instruction.captures) this.write(capture, UNSET);
        return place;
      }
      case 'end round':
        // A round beyond the required ones must not be empty.
        return this.read(instruction.loop.start) === place ? UNSET : place;
      case 'open':
        this.write(instruction.capture + 2, place);
        return place;
      case 'close': {
        const opened = this.read(instruction.capture + 2);
        this.write(instruction.capture, Math.min(opened, place));
        this.write(instruction.capture + 1, Math.max(opened, place));
        return place;
      }
      case 'reference':
        return this.pastReference(instruction, place);
    }
  }

  private pastReference(
    { captures, isBackward, ignoresCase }: Instruction & { kind: 'reference' },
    place: number,
  ): number {
    const capture = captures.find((each) => this.read(each) !== UNSET);
    if (capture === undefined) return place;
    const wanted = this.text.slice(this.read(capture), this.read(capture + 1));
    const end = isBackward ? place - wanted.length : place + wanted.length;
    if (end < 0 || end > this.text.length) return UNSET;
    spendOrStop(2 + (wanted.length >> 3));
    const found = this.text.substring(place, end);
    return found === wanted || (ignoresCase && found.toLowerCase() === wanted.toLowerCase()) ? end : UNSET;
  }

  /** A choice that comes up again in the same state has failed, or is still being tried. */
  private wasTried(entry: number, at: number, place: number, reads: number[]): boolean {
    this.notes ??= new Map();
    let notes = this.notes.get(entry);
    if (!notes || notes.size >= MOST_NOTES) {
      this.notes.set(entry, (notes = new Map<number | string, number>()));
    }
    const state = this.program.captures.size > 0 ? this.registers : reads.map((each) => this.read(each));
    spendOrStop(state.length > 0 ? 15 + 2 * state.length : 2);
    const block = Math.floor(place / PLACES_PER_NOTE) * this.program.instructions.length + at;
    const key = state.length > 0 ? `${block}:${state.join()}` : block;
    const places = notes.get(key) ?? 0;
    const bit = 1 << (place % PLACES_PER_NOTE);
    notes.set(key, places | bit);
    return (places & bit) !== 0;
  }

  /** A lookaround is never gone back into, but what it captured must still be undone. */
  private keepOnlyRegisters(base: number): void {
    const end = this.trailLength;
    this.trailLength = base;
    if (this.program.captures.size === 0) return;
    for (let index = base; index < end; index += 2) {
      const at = this.trail[index] ?? 0;
      if (at < 0) this.push(at, this.trail[index + 1] ?? 0);
    }
  }

  private read(register: number): number {
    return this.registers[register] ?? UNSET;
  }

  private write(register: number, value: number): void {
    spendOrStop(1);
    this.push(~register, this.read(register));
    this.registers[register] = value;
  }

  private push(first: number, second: number): void {
    if (this.trailLength === this.trail.length) {
      if (this.trailLength === LONGEST_TRAIL) spendOrStop(Infinity);
      const longer = new Int32Array(this.trailLength * 2);
      longer.set(this.trail);
      this.trail = longer;
    }
    this.trail[this.trailLength++] = first;
    this.trail[this.trailLength++] = second;
  }
}

function widthOf(code: number): number {
  return code > 0xffff ? 2 : 1;
}
