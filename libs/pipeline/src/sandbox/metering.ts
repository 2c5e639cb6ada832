// Makes a WebAssembly module count its steps. QuickJS's own interrupts miss its built-in functions, and a timer would
// fail good scripts under load. The format is at https://webassembly.github.io/spec/core/binary/.

const SECTION = { globals: 6, exports: 7, code: 10 };
const OP = {
  ...{ unreachable: 0x00, loop: 0x03, if: 0x04, end: 0x0b, branchTable: 0x0e, prefixed: 0xfc },
  ...{ getGlobal: 0x23, setGlobal: 0x24, i32: 0x41, f32: 0x43, f64: 0x44 },
  ...{ lessThan: 0x48, subtract: 0x6b, shiftRight: 0x76 },
};
const PREFIXED = { lastConversion: 7, copyMemory: 10, fillMemory: 11 };
const NO_RESULT = 0x40;
const GLOBAL_EXPORT = 3;
/** It starts at 2^27, since the module takes steps as it is instantiated. */
const MUTABLE_I32 = [0x7f, 1, OP.i32, 0x80, 0x80, 0x80, 0xc0, 0, OP.end];

/** The instructions that are followed by so many integers, as ranges of opcodes. */
const OPERANDS: [first: number, last: number, integers: number][] = [
  [0x00, 0x01, 0],
  [0x02, 0x04, 1],
  [0x05, 0x05, 0],
  [0x0b, 0x0b, 0],
  [0x0c, 0x0d, 1],
  [0x0f, 0x0f, 0],
  [0x10, 0x10, 1],
  [0x11, 0x11, 2],
  [0x1a, 0x1b, 0],
  [0x20, 0x24, 1],
  [0x28, 0x3e, 2],
  [0x3f, 0x42, 1],
  [0x45, 0xc4, 0],
];
const INTEGERS_AFTER = Array.from(
  { length: 256 },
  (_, opcode) => OPERANDS.find(([first, last]) => opcode >= first && opcode <= last)?.[2],
);

class Reader {
  at = 0;

  constructor(readonly bytes: Uint8Array) {}

  get isDone(): boolean {
    return this.at >= this.bytes.length;
  }

  byte(): number {
    return this.bytes[this.at++] ?? 0;
  }

  integer(): number {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = this.byte();
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  }

  skipIntegers(count: number): void {
    for (let left = count; left > 0; left--) this.integer();
  }

  /** Bytes that follow their own length. */
  sized(): Uint8Array {
    const length = this.integer();
    return this.bytes.subarray(this.at, (this.at += length));
  }
}

function integer(value: number): number[] {
  return value < 128 ? [value] : [(value & 127) | 128, ...integer(value >>> 7)];
}

function sized(parts: Uint8Array[]): Uint8Array {
  const content = Buffer.concat(parts);
  return Buffer.concat([Uint8Array.from(integer(content.length)), content]);
}

/**
 * The new module exports two globals. `steps` falls with each call, each round of a loop and each 16 bytes copied, and
 * the module traps once it is negative. `stack` is the C stack's pointer, which a trap leaves where it was.
 * The module must import no global, and have that pointer as its first, as Emscripten's do.
 */
export function withMetering(module: Uint8Array): Uint8Array {
  const reader = new Reader(module);
  const parts = [module.subarray(0, (reader.at = 8))];
  let counter = 0;
  while (!reader.isDone) {
    const id = reader.byte();
    const section = new Reader(reader.sized());
    let content = [section.bytes];
    if (id === SECTION.globals) {
      counter = new Reader(section.bytes).integer();
      content = withEntries(section, [MUTABLE_I32, MUTABLE_I32]);
    } else if (id === SECTION.exports) {
      content = withEntries(section, [globalExport('steps', counter), globalExport('stack', 0)]);
    } else if (id === SECTION.code) {
      const charges = chargesTo(counter, counter + 1);
      content = [Uint8Array.from(integer(section.integer()))];
      while (!section.isDone) content.push(meteredFunction(new Reader(section.sized()), charges));
    }
    parts.push(Uint8Array.of(id), sized(content));
  }
  return Buffer.concat(parts);
}

function withEntries(section: Reader, entries: number[][]): Uint8Array[] {
  const count = Uint8Array.from(integer(section.integer() + entries.length));
  return [count, section.bytes.subarray(section.at), Uint8Array.from(entries.flat())];
}

function globalExport(name: string, index: number): number[] {
  return [name.length, ...Buffer.from(name), GLOBAL_EXPORT, ...integer(index)];
}

type Charges = Record<'step' | 'bytes', Uint8Array>;

function chargesTo(counter: number, spare: number): Charges {
  const get = (global: number): number[] => [OP.getGlobal, ...integer(global)];
  const set = (global: number): number[] => [OP.setGlobal, ...integer(global)];
  const spend = (amount: number[]): number[] => [
    ...[...get(counter), ...amount, OP.subtract, ...set(counter)],
    ...[...get(counter), OP.i32, 0, OP.lessThan, OP.if, NO_RESULT, OP.unreachable, OP.end],
  ];
  return {
    step: Uint8Array.from(spend([OP.i32, 1])),
    // The length is on top of the stack, and is put back there.
    bytes: Uint8Array.from([
      ...set(spare),
      ...spend([...get(spare), OP.i32, 4, OP.shiftRight]),
      ...get(spare),
    ]),
  };
}

function meteredFunction(code: Reader, charges: Charges): Uint8Array {
  const parts: Uint8Array[] = [];
  let copied = 0;
  const insert = (charge: Uint8Array, at: number): void => {
    parts.push(code.bytes.subarray(copied, at), charge);
    copied = at;
  };

  // Each group of locals is a count and a type.
  code.skipIntegers(code.integer() * 2);
  insert(charges.step, code.at);
  while (!code.isDone) {
    const start = code.at;
    const opcode = code.byte();
    const integers = INTEGERS_AFTER[opcode];
    if (integers !== undefined) code.skipIntegers(integers);
    else if (opcode === OP.branchTable) code.skipIntegers(code.integer() + 1);
    else if (opcode === OP.f32) code.at += 4;
    else if (opcode === OP.f64) code.at += 8;
    else {
      const kind = opcode === OP.prefixed ? code.integer() : Infinity;
      if (kind === PREFIXED.copyMemory || kind === PREFIXED.fillMemory) {
        code.skipIntegers(kind === PREFIXED.copyMemory ? 2 : 1);
        insert(charges.bytes, start);
      } else if (kind > PREFIXED.lastConversion) {
        throw new Error(`The script engine has an instruction that cannot be counted: ${opcode}`);
      }
    }
    if (opcode === OP.loop) insert(charges.step, code.at);
  }
  return sized([...parts, code.bytes.subarray(copied)]);
}
