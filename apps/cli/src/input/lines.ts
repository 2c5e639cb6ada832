const LINE_FEED = 0x0a;

/**
 * The lines that each chunk completes, with their endings. They stay bytes, since decoding would hide any that are
 * not UTF-8.
 */
export async function* linesOf(
  chunks: AsyncIterable<Buffer> | Iterable<Buffer>,
): AsyncGenerator<Buffer[], void> {
  let unfinished: Buffer[] = [];
  for await (const chunk of chunks) {
    const lines: Buffer[] = [];
    let start = 0;
    for (let end; (end = chunk.indexOf(LINE_FEED, start) + 1) > 0; start = end) {
      lines.push(Buffer.concat([...unfinished, chunk.subarray(start, end)]));
      unfinished = [];
    }
    if (start < chunk.length) unfinished.push(chunk.subarray(start));
    yield lines;
  }
  if (unfinished.length > 0) yield [Buffer.concat(unfinished)];
}
