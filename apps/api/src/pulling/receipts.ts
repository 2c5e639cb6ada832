// A receipt is text to its holder. It cannot be guessed, since it holds the random id of its fetch.
import type { Receipt } from '#store';

const AT = { fetchId: 0, event: 16, serial: 24, isOrdered: 28, end: 29 };

export const RECEIPT = /^rcpt_[\w-]{39}$/;
const PREFIX = 'rcpt_';

export function writeReceipt({ fetchId, event, serial, isOrdered }: Receipt): string {
  const bytes = Buffer.allocUnsafe(AT.end);
  bytes.write(fetchId.replaceAll('-', ''), AT.fetchId, 'hex');
  bytes.writeDoubleBE(event, AT.event);
  bytes.writeInt32BE(serial, AT.serial);
  bytes.writeUInt8(Number(isOrdered), AT.isOrdered);
  return PREFIX + bytes.toString('base64url');
}

/** Takes text that fits `RECEIPT`. Undefined if it names no event. */
export function readReceipt(text: string, endpoint: number): Receipt | undefined {
  const bytes = Buffer.from(text.slice(PREFIX.length), 'base64url');
  const event = bytes.readDoubleBE(AT.event);
  if (!Number.isSafeInteger(event)) return undefined;
  return {
    endpoint,
    event,
    serial: bytes.readInt32BE(AT.serial),
    fetchId: bytes.toString('hex', AT.fetchId, AT.event),
    isOrdered: bytes.readUInt8(AT.isOrdered) === 1,
  };
}
