/** Reads a record from its start to its end, and throws a RangeError rather than go past that. */
export class ByteReader {
  constructor(
    readonly bytes: Buffer,
    private at = 0,
  ) {}

  get remaining(): number {
    return this.bytes.length - this.at;
  }

  /** Gives where they start. */
  skip(count: number): number {
    if (!(count >= 0 && count <= this.remaining)) throw new RangeError('it ends too soon');
    return (this.at += count) - count;
  }

  take(count: number): Buffer {
    return this.bytes.subarray(this.skip(count), this.at);
  }

  text(byteCount: number): string {
    return this.bytes.toString('utf8', this.skip(byteCount), this.at);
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
      if (byte < 128) return (wide >> 1n) ^ -(wide & 1n);
    }
    throw new RangeError('it has a number of over 64 bits');
  }

  count(): number {
    return Number(this.long());
  }
}
