// QuickJS, in a memory of fixed size that can be saved and put back. It is called through its C interface, since the
// library's handles would not survive that. Nothing is ever freed: putting a snapshot back does it.
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { withMetering } from './metering.js';
import { SCRIPT_MEMORY_MIB } from './script.js';

const require = createRequire(import.meta.url);
const PACKAGE = '@jitl/quickjs-wasmfile-release-sync';

const MIB = 1024 * 1024;
const PAGE_BYTES = 64 * 1024;
/** The memory holds static data, then a stack of this size, which grows downwards, and then the heap. */
const STACK_BYTES = 5 * MIB;
const USABLE_STACK_BYTES = MIB / 2;

/** The address of a JavaScript value. */
export type Value = number;

interface QuickJs {
  _malloc(bytes: number): number;
  _QTS_NewRuntime(): number;
  _QTS_RuntimeSetMaxStackSize(runtime: number, bytes: number): void;
  _QTS_NewContext(runtime: number, intrinsics: number): number;
  _QTS_Eval(context: number, code: number, bytes: number, name: number, isModule: 0, flags: 0): Value;
  _QTS_Call(context: number, callee: Value, self: Value, count: number, values: number): Value;
  _QTS_ResolveException(context: number, result: Value): Value;
  _QTS_NewString(context: number, text: number): Value;
  _QTS_GetString(context: number, value: Value): number;
  _QTS_GetUndefined(): Value;
}

interface Memory {
  buffer: ArrayBuffer;
  grow: () => void;
}
type Globals = Record<'steps' | 'stack', { value: number }>;
type Imports = Record<'a', object>;

// Node's types leave it out.
declare const WebAssembly: {
  Memory: new (pages: { initial: number; maximum: number }) => Memory;
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object, imports: Imports) => { exports: Globals };
};

export interface Snapshot {
  statics: Uint8Array;
  heap: Uint8Array;
}

/** The script threw. */
export class Thrown extends Error {
  constructor(readonly value: Value) {
    super('A script threw');
  }
}

/** The engine was stopped where it stood. Only `restore` makes it usable again. */
export class Stopped extends Error {
  constructor(readonly limit: 'steps' | 'memory' | 'stack' | 'unknown') {
    super(`A script was stopped: ${limit}`);
  }
}

export class Engine {
  private readonly bytes: Buffer;
  private readonly heapStart: number;
  /** Where the allocator notes the end of the heap. */
  private readonly heapEndAddress: number;
  private readonly context: number;
  private isOutOfMemory = false;

  static async start(): Promise<Engine> {
    const module = new WebAssembly.Module(withMetering(await readFile(require.resolve(`${PACKAGE}/wasm`))));
    const pages = Math.ceil((STACK_BYTES + SCRIPT_MEMORY_MIB * MIB) / PAGE_BYTES) + 2;
    const memory = new WebAssembly.Memory({ initial: pages, maximum: pages });
    const load = require(`${PACKAGE}/emscripten-module`) as (options: object) => Promise<QuickJs>;
    let globals!: Globals;
    const quickJs = await load({
      wasmMemory: memory,
      printErr: () => undefined,
      instantiateWasm: (imports: Imports, done: (instance: object) => void) => {
        const instance = new WebAssembly.Instance(module, { a: { ...imports.a, ...stoppedClock(memory) } });
        globals = instance.exports;
        done(instance);
      },
    });
    return new Engine(quickJs, globals, memory);
  }

  private constructor(
    private readonly quickJs: QuickJs,
    private readonly globals: Globals,
    memory: Memory,
  ) {
    this.bytes = Buffer.from(memory.buffer);
    this.heapStart = globals.stack.value;
    this.heapEndAddress = this.findHeapEnd();
    // Left to itself, QuickJS would throw an error that the script could catch.
    memory.grow = () => {
      this.isOutOfMemory = true;
      globals.steps.value = -1;
      throw new RangeError('The memory is full');
    };
    const runtime = quickJs._QTS_NewRuntime();
    quickJs._QTS_RuntimeSetMaxStackSize(runtime, USABLE_STACK_BYTES);
    this.context = quickJs._QTS_NewContext(runtime, 0);
  }

  get heapBytes(): number {
    return this.heapEnd - this.heapStart;
  }

  snapshot(): Snapshot {
    return {
      statics: this.copyOfStatics(),
      heap: new Uint8Array(this.bytes.subarray(this.heapStart, this.heapEnd)),
    };
  }

  /** It also wipes the rest of the heap, so that not even a bug in QuickJS finds an earlier payload there. */
  restore({ statics, heap }: Snapshot): void {
    const end = this.heapStart + heap.length;
    if (this.heapEnd > end) this.bytes.fill(0, end, Math.min(this.heapEnd, this.bytes.length));
    this.bytes.set(statics);
    this.bytes.set(heap, this.heapStart);
    this.globals.stack.value = this.heapStart;
    this.isOutOfMemory = false;
  }

  /** Sets how many steps the calls that follow may take in all. */
  allow(steps: number): void {
    this.globals.steps.value = Math.min(steps, 2 ** 30);
  }

  /** Like the methods below, it throws `Thrown` or `Stopped`. */
  evaluate(code: string, name: string): Value {
    return this.guarded(() => {
      const bytes = Buffer.byteLength(code);
      return this.resultOf(
        this.quickJs._QTS_Eval(this.context, this.write(code), bytes, this.write(name), 0, 0),
      );
    });
  }

  /** Calls a function that gives a string. No string may hold a NUL. */
  call(callee: Value, ...values: (string | Value)[]): string {
    const { quickJs, context, bytes } = this;
    return this.guarded(() => {
      const list = this.allocate(4 * values.length);
      for (const [index, value] of values.entries()) {
        const address =
          typeof value === 'string' ? quickJs._QTS_NewString(context, this.write(value)) : value;
        bytes.writeUInt32LE(address, list + 4 * index);
      }
      const result = quickJs._QTS_Call(context, callee, quickJs._QTS_GetUndefined(), values.length, list);
      const text = quickJs._QTS_GetString(context, this.resultOf(result));
      if (this.isOutOfMemory) throw new Stopped('memory');
      return bytes.toString('utf8', text, bytes.indexOf(0, text));
    });
  }

  private guarded<Result>(work: () => Result): Result {
    try {
      return work();
    } catch (error) {
      if (this.isOutOfMemory) throw new Stopped('memory');
      if (error instanceof Thrown) throw error;
      if (this.globals.steps.value < 0) throw new Stopped('steps');
      throw new Stopped((error as Error).name === 'RangeError' ? 'stack' : 'unknown');
    }
  }

  private resultOf(result: Value): Value {
    const thrown = this.quickJs._QTS_ResolveException(this.context, result);
    if (thrown) throw new Thrown(thrown);
    return result;
  }

  private allocate(bytes: number): number {
    const address = this.quickJs._malloc(bytes);
    if (address === 0) throw new Stopped('memory');
    return address;
  }

  private write(text: string): number {
    const address = this.allocate(Buffer.byteLength(text) + 1);
    this.bytes[address + this.bytes.write(text, address)] = 0;
    return address;
  }

  private get heapEnd(): number {
    return this.bytes.readUInt32LE(this.heapEndAddress);
  }

  private copyOfStatics(): Uint8Array {
    return new Uint8Array(this.bytes.subarray(0, this.heapStart - STACK_BYTES));
  }

  /** The module does not export it, but it is the static word that a large allocation moves furthest. */
  private findHeapEnd(): number {
    const statics = this.copyOfStatics();
    const heap = new Uint8Array(this.bytes.subarray(this.heapStart, this.heapStart + MIB));
    const before = new Uint32Array(statics.buffer);
    const end = this.allocate(MIB) + MIB;
    const after = new Uint32Array(this.copyOfStatics().buffer);
    const moved = after.filter((word, at) => word !== before[at] && word >= end && word < end + MIB);
    if (moved.length === 0) throw new Error("The script engine's memory is not laid out as expected");
    this.bytes.set(statics);
    this.bytes.set(heap, this.heapStart);
    return 4 * after.indexOf(Math.max(...moved));
  }
}

/** Takes the place of the imports that tell the time and its zone, by their names in this build. It is 1970, in UTC. */
function stoppedClock(memory: Memory): object {
  const view = new DataView(memory.buffer);
  const offsetFromUtc = 36;
  return {
    p: () => 0,
    n: () => undefined,
    m: (_seconds: bigint, localTime: number) => {
      view.setInt32(localTime + offsetFromUtc, 0, true);
    },
  };
}
