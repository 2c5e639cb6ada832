const BYTE_ORDER_MARK = Buffer.from('\uFEFF');
const SPACES = new Set(Buffer.from(' \t\r\n'));
const LINE_FEED = 0x0a;

/** Without a byte-order mark, or the space that JSON allows around a value. */
export function trimmed(bytes: Buffer): Buffer {
  let start = bytes.subarray(0, BYTE_ORDER_MARK.length).equals(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK.length : 0;
  let end = bytes.length;
  while (start < end && SPACES.has(bytes[start] ?? 0)) start++;
  while (start < end && SPACES.has(bytes[end - 1] ?? 0)) end--;
  return bytes.subarray(start, end);
}

/** Each line, with its ending. They stay bytes, since decoding would hide any that are not UTF-8. */
export async function* linesOf(
  chunks: AsyncIterable<Buffer> | Iterable<Buffer>,
): AsyncGenerator<Buffer, void> {
  let unfinished: Buffer[] = [];
  for await (const chunk of chunks) {
    let start = 0;
    for (let end; (end = chunk.indexOf(LINE_FEED, start) + 1) > 0; start = end) {
      yield Buffer.concat([...unfinished, chunk.subarray(start, end)]);
      unfinished = [];
    }
    if (start < chunk.length) unfinished.push(chunk.subarray(start));
  }
  if (unfinished.length > 0) yield Buffer.concat(unfinished);
}

/** Why the bytes are not one JSON value, if they are not. */
export function faultOfJson(json: Buffer): string | undefined {
  try {
    JSON.parse(json.toString());
    return undefined;
  } catch (error) {
    // From its first double quote on, the message is a piece of the input, which may hold a secret.
    return (error as Error).message.replace(/,? ?(\.\.\.)?".*/s, '');
  }
}
