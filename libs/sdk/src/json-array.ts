const [OPEN_BRACKET, COMMA, CLOSE_BRACKET] = [0x5b, 0x2c, 0x5d];

/** A JSON array of items that are JSON already, and keep their bytes. A `Blob` of them takes far longer. */
export function jsonArrayOf(items: Uint8Array[]): Uint8Array {
  const commas = Math.max(items.length - 1, 0);
  const array = new Uint8Array(items.reduce((sum, { length }) => sum + length, '[]'.length + commas));
  let at = 0;
  for (const item of items) {
    array[at] = COMMA;
    array.set(item, at + 1);
    at += 1 + item.length;
  }
  array[0] = OPEN_BRACKET;
  array[array.length - 1] = CLOSE_BRACKET;
  return array;
}
