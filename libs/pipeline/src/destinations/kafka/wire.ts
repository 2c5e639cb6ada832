// The primitive types of Kafka's protocol: https://kafka.apache.org/protocol

export function int16(value: number): Buffer {
  const field = Buffer.allocUnsafe(2);
  field.writeInt16BE(value);
  return field;
}

export function int32(value: number): Buffer {
  const field = Buffer.allocUnsafe(4);
  field.writeInt32BE(value);
  return field;
}

export function string(text: string): Buffer {
  return Buffer.concat([int16(Buffer.byteLength(text)), Buffer.from(text)]);
}

/** Reads a response that may be hostile. It throws a RangeError past the end, or past an array's limit. */
export class Reader {
  private at = 0;

  constructor(private readonly frame: Buffer) {}

  int16(): number {
    return this.frame.readInt16BE(this.skip(2));
  }

  int32(): number {
    return this.frame.readInt32BE(this.skip(4));
  }

  int64(): number {
    return Number(this.frame.readBigInt64BE(this.skip(8)));
  }

  /** Null is read as empty. */
  string(): string {
    return this.text(this.int16());
  }

  /** Bytes that hold text. */
  longString(): string {
    return this.text(this.int32());
  }

  array<Item>(name: string, most: number, readItem: () => Item): Item[] {
    const length = this.int32();
    if (length > most) throw new TooMany(`more than ${most} ${name}`);
    return Array.from({ length }, readItem);
  }

  /** Gives where the skipped bytes start. */
  skip(length: number): number {
    if (length < 0 || this.at + length > this.frame.length) {
      throw new RangeError('The response is cut short.');
    }
    this.at += length;
    return this.at - length;
  }

  private text(length: number): string {
    return length === -1 ? '' : this.frame.toString('utf8', this.skip(length), this.at);
  }
}

export class TooMany extends RangeError {}
