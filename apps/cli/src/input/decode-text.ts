/** Reads UTF-8, or the UTF-16 that Windows PowerShell writes, and drops a byte order mark. Undefined for other bytes. */
export function decodeText(bytes: Buffer): string | undefined {
  const encoding = bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-8';
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}
