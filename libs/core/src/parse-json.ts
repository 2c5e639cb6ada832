// Drops a byte-order mark.
const utf8 = new TextDecoder();

/** Undefined when the bytes are not JSON. */
export function parseJson(bytes: Buffer | null): unknown {
  try {
    return JSON.parse(utf8.decode(bytes ?? undefined));
  } catch {
    return undefined;
  }
}
