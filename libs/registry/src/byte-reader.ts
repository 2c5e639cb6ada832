import { isUtf8 } from 'node:buffer';
import { checkLength } from '#core';

/** Nulls and empty records take no bytes, so the end of the record does not bound them. */
const MOST_ITEMS_OF_NO_SIZE = 10_000;

/** Reads a record from its start to its end, and throws a RangeError rather than go past that. */
export class ByteReader {
  private at = 0;
  private items = 0;
  private namesLength = 0;

  constructor(readonly bytes: Buffer) {}

  get remaining(): number {
    return this.bytes.length - this.at;
  }

  /** Moves past `count` bytes, and gives the offset of the first. */
  skip(count: number): number {
    if (!(count >= 0 && count <= this.remaining)) throw new RangeError('it ends too soon');
    return (this.at += count) - count;
  }

  take(count: number): Buffer {
    return this.bytes.subarray(this.skip(count), this.at);
  }

  text(byteCount: number): string {
    const start = this.skip(byteCount);
    const text = this.bytes.toString('utf8', start, this.at);
    if (text.includes('\ufffd') && !isUtf8(this.bytes.subarray(start, this.at))) {
      throw new RangeError('it has text that is not UTF-8');
    }
    return text;
  }

  /** Counted over the whole record, since a limit for each list would multiply as lists nest. */
  expectItems(count: number): void {
    this.items += count;
    if (this.items > this.bytes.length + MOST_ITEMS_OF_NO_SIZE) {
      throw new RangeError('it counts more items than it holds');
    }
  }

  /** Counts JSON text that comes from the schema, such as fields' names, which the record's size does not bound. */
  expectNames(length: number): void {
    checkLength((this.namesLength += length));
  }

  /** A zigzag varint. It is a bigint only where a number would not be exact. */
  long(): number | bigint {
    const start = this.at;
    let zigzag = 0;
    for (let weight = 1; weight < 2 ** 49; weight *= 128) {
      const byte = this.bytes[this.skip(1)] ?? 0;
      zigzag += (byte % 128) * weight;
      if (byte < 128) return zigzag % 2 === 0 ? zigzag / 2 : -(zigzag + 1) / 2;
    }
    this.at = start;
    let wide = 0n;
    for (let shift = 0n; shift < 70n; shift += 7n) {
      const byte = this.bytes[this.skip(1)] ?? 0;
      wide |= BigInt(byte % 128) << shift;
      if (byte < 128 && wide < 2n ** 64n) return (wide >> 1n) ^ -(wide & 1n);
    }
    throw new RangeError('it has a number of over 64 bits');
  }

  count(): number {
    return Number(this.long());
  }
}
