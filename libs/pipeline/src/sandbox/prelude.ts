/**
 * Runs in the engine before any script, and gives the function that the host calls. A script can change whatever this
 * uses, which spoils only its own run: the host checks what comes back.
 */
export const PRELUDE = String.raw`(() => {
  const { parse, stringify } = JSON;

  const lacking = (what) => () => {
    throw new Error('a script has no ' + what + ', so that every attempt sends the same bytes');
  };
  const noClock = lacking('clock');
  Math.random = lacking('random numbers');
  Date.now = noClock;
  Date = Date.prototype.constructor = new Proxy(Date, {
    apply: noClock,
    construct: (target, values, kind) => (values.length > 0 ? Reflect.construct(target, values, kind) : noClock()),
  });
  globalThis.console = {};
  for (const name of ['debug', 'error', 'info', 'log', 'warn']) console[name] = () => {};

  // A BigInt is written as a marked string, which then loses its mark and quotes. If other text has the mark, the
  // count is wrong, and the next mark is tried.
  let writing = { mark: '', count: 0 };
  Object.defineProperty(BigInt.prototype, 'toJSON', {
    configurable: true,
    writable: true,
    value() {
      writing.count++;
      return writing.mark + this;
    },
  });
  const write = (JSON.stringify = (value, replacer, space) => {
    const outer = writing;
    try {
      for (let round = 0; ; round++) {
        const own = (writing = { mark: '~bigint' + round + '~', count: 0 });
        const text = stringify(value, replacer, space);
        if (own.count === 0 || text === undefined) return text;
        const parts = text.split('"' + own.mark);
        if (parts.length - 1 > own.count) continue;
        return parts.map((part, index) => (index === 0 ? part : part.replace('"', ''))).join('');
      }
    } finally {
      writing = outer;
    }
  });

  // Otherwise a copy made with JSON.parse(JSON.stringify(payload)) would round its BigInts.
  JSON.parse = (source, reviver) => {
    const text = String(source);
    if (!/\d{16}/.test(text)) return parse(text, reviver);
    const unescaped = stringify(parse(text));
    let mark = '~bigint~';
    while (unescaped.includes(mark)) mark += mark;
    const marked = text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g, (token) =>
      /^-?\d{16,100}$/.test(token) && !Number.isSafeInteger(Number(token)) ? '"' + mark + token + '"' : token,
    );
    return parse(marked, function (key, value) {
      const exact = typeof value === 'string' && value.startsWith(mark) ? BigInt(value.slice(mark.length)) : value;
      return typeof reviver === 'function' ? reviver.call(this, key, exact) : exact;
    });
  };

  const read = (text, bigIntegers) => {
    if (bigIntegers === '[]') return parse(text);
    const digits = new Map(parse(bigIntegers));
    return parse(text, (key, value) =>
      typeof value === 'number' && digits.has(value) ? BigInt(digits.get(value)) : value,
    );
  };

  const tasks = {
    check: () => typeof handler,
    describe: (error) =>
      stringify(
        error instanceof Error
          ? { text: String(error).slice(0, 1000), stack: String(error.stack).slice(0, 10000) }
          : { text: String(typeof error === 'object' ? write(error) : error).slice(0, 1000) },
      ),
    run: (text, bigIntegers) => {
      const result = handler(read(text, bigIntegers));
      if (result instanceof Promise) return '"promise"\n';
      if (typeof result !== 'object' || result === null) return 'null\n';
      const { eventType, headers, cancel, payload } = result;
      const rest = write({ names: Object.keys(result), eventType, headers, cancel });
      return rest + '\n' + (cancel === true ? '' : (write(payload) ?? ''));
    },
  };
  return (task, first, second) => tasks[task](first, second);
})()`;
