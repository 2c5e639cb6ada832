// Compiles a regular expression into the instructions that pattern.ts runs.
import { RegExpParser, visitRegExpAST, type AST } from '@eslint-community/regexpp';

/** A repeat of one character is written out up to this count, which spares it a counter. */
const MOST_COPIES = 32;

/** `next` and `other` are the numbers of instructions. `reads` are the registers that decide what follows. */
export type Instruction =
  | { kind: 'character'; next: number; set: CharacterSet; isBackward: boolean }
  | { kind: 'start' | 'end'; next: number }
  | { kind: 'edge'; next: number; edge: RegExp }
  | { kind: 'choice'; next: number; other: number; reads: number[] }
  | { kind: 'look'; next: number; other: number; isNegative: boolean }
  | { kind: 'start loop' | 'end round'; next: number; loop: Loop }
  | { kind: 'round'; next: number; loop: Loop; captures: number[] }
  | { kind: 'loop'; next: number; other: number; loop: Loop; choice: number }
  | { kind: 'open' | 'close'; next: number; capture: number }
  | { kind: 'reference'; next: number; captures: number[]; isBackward: boolean; ignoresCase: boolean }
  | { kind: 'match' };

/** It is instruction 0. It also holds the place of a loop's first instruction while the loop is being compiled. */
export const MATCH: Instruction = { kind: 'match' };

/** `count` is the register that counts rounds, and `start` the one with the place where this round began. */
interface Loop {
  min: number;
  max: number;
  count: number;
  start: number;
}

interface Context {
  flags: string;
  isBackward: boolean;
  /** The counters of the loops around this part. */
  counters: number[];
}

/** JavaScript's engine still says whether one character is in a class, so that classes mean what they do there. */
export class CharacterSet {
  private readonly regExp: RegExp;
  private readonly ascii = new Int8Array(128);

  constructor(source: string, flags: string) {
    this.regExp = new RegExp(`^${source}`, flags);
  }

  has(code: number): boolean {
    if (code >= 128) return this.regExp.test(String.fromCodePoint(code));
    return (this.ascii[code] ||= this.regExp.test(String.fromCharCode(code)) ? 1 : -1) > 0;
  }
}

export class PatternProgram {
  readonly instructions: Instruction[] = [MATCH];
  readonly entry: number;
  /** Whether it can only match at the start of the text. */
  readonly isAnchored: boolean;
  registers = 0;
  /** A group that something refers back to has three registers: its start, its end, and where it was last opened. */
  readonly captures = new Map<AST.CapturingGroup, number>();
  private readonly sets = new Map<string, CharacterSet>();

  constructor({ source, flags, unicode }: RegExp) {
    const pattern = new RegExpParser().parsePattern(source, 0, source.length, { unicode });
    visitRegExpAST(pattern, {
      onCapturingGroupEnter: (group) => {
        if (group.references.length > 0) this.captures.set(group, this.reserve(3));
      },
    });
    this.isAnchored = pattern.alternatives.every(({ elements }) => elements[0]?.raw === '^');
    this.entry = this.alternatives(pattern, 0, { flags, isBackward: false, counters: [] });
  }

  /** Like the methods below, it adds the instructions for a part, given what follows it, and returns their first. */
  private alternatives(part: { alternatives: AST.Alternative[] }, next: number, context: Context): number {
    return part.alternatives
      .map(({ elements }) =>
        (context.isBackward ? elements : elements.toReversed()).reduce(
          (rest, element) => this.element(element, rest, context),
          next,
        ),
      )
      .reduceRight((other, first) =>
        this.add({ kind: 'choice', next: first, other, reads: context.counters }),
      );
  }

  private element(element: AST.Element, next: number, context: Context): number {
    const { flags, isBackward } = context;
    switch (element.type) {
      case 'Quantifier':
        return this.repeat(element, next, context);
      case 'Group':
        return this.alternatives(element, next, { ...context, flags: flagsWithin(element, flags) });
      case 'CapturingGroup': {
        const capture = this.captures.get(element);
        if (capture === undefined) return this.alternatives(element, next, context);
        const inside = this.alternatives(element, this.add({ kind: 'close', next, capture }), context);
        return this.add({ kind: 'open', next: inside, capture });
      }
      case 'Backreference': {
        const captures = [element.resolved].flat().flatMap((group) => this.captures.get(group) ?? []);
        return this.add({ kind: 'reference', next, captures, isBackward, ignoresCase: flags.includes('i') });
      }
      case 'Assertion': {
        if ((element.kind === 'start' || element.kind === 'end') && !flags.includes('m')) {
          return this.add({ kind: element.kind, next });
        }
        if (element.kind !== 'lookahead' && element.kind !== 'lookbehind') {
          return this.add({ kind: 'edge', next, edge: new RegExp(element.raw, `${flags}y`) });
        }
        const other = this.alternatives(element, 0, {
          flags,
          isBackward: element.kind === 'lookbehind',
          counters: [],
        });
        return this.add({ kind: 'look', next, other, isNegative: element.negate });
      }
      default: {
        const source = element.type === 'Character' ? escaped(element.value) : element.raw;
        const set = this.sets.get(`${flags}/${source}`) ?? new CharacterSet(source, flags);
        this.sets.set(`${flags}/${source}`, set);
        return this.add({ kind: 'character', next, set, isBackward });
      }
    }
  }

  private repeat(quantifier: AST.Quantifier, next: number, context: Context): number {
    const { element, min, max, greedy } = quantifier;
    const choiceOf = (more: number, reads = context.counters): Instruction =>
      greedy
        ? { kind: 'choice', next: more, other: next, reads }
        : { kind: 'choice', next, other: more, reads };

    if (element.type.startsWith('Character') && (max === Infinity ? min : max) <= MOST_COPIES) {
      let first = next;
      if (max === Infinity) {
        first = this.add(MATCH);
        this.instructions[first] = choiceOf(this.element(element, first, context));
      } else {
        for (let copy = min; copy < max; copy++) {
          first = this.add(choiceOf(this.element(element, first, context)));
        }
      }
      for (let copy = 0; copy < min; copy++) first = this.element(element, first, context);
      return first;
    }

    const loop = { min, max, count: this.reserve(1), start: this.reserve(1) };
    // For `*`, `+` and `?`, the count is the same whenever there is a choice.
    const isCounted = (max === Infinity ? min : max) > 1;
    const counters = isCounted ? [...context.counters, loop.count] : context.counters;
    const captures = [...this.captures].flatMap(([{ start }, capture]) =>
      start >= element.start && start < element.end ? capture : [],
    );
    const head = this.add(MATCH);
    const body = this.element(element, this.add({ kind: 'end round', next: head, loop }), {
      ...context,
      counters,
    });
    const round = this.add({ kind: 'round', next: body, loop, captures });
    this.instructions[head] = {
      kind: 'loop',
      next: round,
      other: next,
      loop,
      choice: this.add(choiceOf(round, counters)),
    };
    return this.add({ kind: 'start loop', next: head, loop });
  }

  private add(instruction: Instruction): number {
    return this.instructions.push(instruction) - 1;
  }

  private reserve(count: number): number {
    return (this.registers += count) - count;
  }
}

function escaped(code: number): string {
  return code > 0xffff ? String.fromCodePoint(code) : `\\u${code.toString(16).padStart(4, '0')}`;
}

/** Newer versions of Node take groups such as `(?i:a)`. */
function flagsWithin({ modifiers }: AST.Group, flags: string): string {
  const all = new Set(flags + (modifiers?.add.raw ?? ''));
  return [...all].filter((flag) => !modifiers?.remove?.raw.includes(flag)).join('');
}
