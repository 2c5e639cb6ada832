import { HeaderList, type RecordHeader, type RecordHeaders } from '#core';

/** A larger record is not held in memory. It is more than an event may be, since a source can keep a part of a record. */
const MOST_RECORD_BYTES = 16 * 1024 * 1024;
const MOST_HEADERS = 10_000;
/** What is kept of a record that is too large. */
const SAMPLE_BYTES = 1024;
/** Roughly what a record and a header take in memory, besides their bytes. */
export const OVERHEAD = { record: 256, header: 256 };

const MORE_FOLLOWS = 0x80;
const MOST_LENGTH_BYTES = 5;
export const NO_HEADERS: RecordHeaders = new HeaderList();

/** A record as its batch has it. */
interface BatchRecord {
  timeDelta: number;
  offsetDelta: number;
  key: Buffer | null;
  value: Buffer | null;
  headers: RecordHeaders;
  weight: number;
  fault: string | undefined;
}

/** Finds the records in a batch's unpacked bytes, which come in pieces that end anywhere. */
export class RecordSplitter {
  /** The start of a record that is not yet whole, and how many bytes of it are needed. */
  private held: Buffer[] = [];
  private heldBytes = 0;
  private neededBytes = 0;
  /** The rest of a record that was too large. */
  private bytesToSkip = 0;

  get isSkipping(): boolean {
    return this.bytesToSkip > 0;
  }

  *recordsIn(piece: Uint8Array): Iterable<BatchRecord> {
    const skipped = Math.min(this.bytesToSkip, piece.length);
    this.bytesToSkip -= skipped;
    const rest = Buffer.from(piece.buffer, piece.byteOffset + skipped, piece.length - skipped);
    if (rest.length > 0) this.held.push(rest);
    this.heldBytes += rest.length;
    if (this.heldBytes < this.neededBytes) return;

    const bytes = this.held.length > 1 ? Buffer.concat(this.held) : (this.held[0] ?? rest);
    const reader = new FieldReader(bytes);
    let start = 0;
    for (this.neededBytes = 0; start < bytes.length && reader.hasVarintAt(start);) {
      const length = reader.varint();
      if (length <= 0) throw new RangeError('a record has no length');
      const end = reader.at + length;
      const neededEnd = length > MOST_RECORD_BYTES ? reader.at + SAMPLE_BYTES : end;
      if (neededEnd > bytes.length) {
        this.neededBytes = neededEnd - start;
        break;
      }
      yield reader.record(length);
      start = end;
    }
    this.bytesToSkip += Math.max(start - bytes.length, 0);
    this.held = start < bytes.length ? [bytes.subarray(start)] : [];
    this.heldBytes = this.held[0]?.length ?? 0;
  }
}

class FieldReader {
  at = 0;

  constructor(private readonly records: Buffer) {}

  /** Moves there, and tells whether a record's length stands there whole. */
  hasVarintAt(position: number): boolean {
    this.at = position;
    const isFarFromEnd = position + MOST_LENGTH_BYTES <= this.records.length;
    return isFarFromEnd || this.records.subarray(position).some((byte) => byte < MORE_FOLLOWS);
  }

  /** In floating point, since a timestamp delta can be wider than the 32 bits that shifts work on. */
  varint(): number {
    let zigzag = 0;
    let byte;
    let weight = 1;
    do {
      byte = this.records.readUInt8(this.at++);
      zigzag += (byte % MORE_FOLLOWS) * weight;
      weight *= MORE_FOLLOWS;
    } while (byte >= MORE_FOLLOWS);
    return zigzag % 2 === 0 ? zigzag / 2 : -(zigzag + 1) / 2;
  }

  record(length: number): BatchRecord {
    const start = this.at++; // Attributes, a byte that is always 0
    const timeDelta = this.varint();
    const offsetDelta = this.varint();
    if (length > MOST_RECORD_BYTES) return this.sample(start, timeDelta, offsetDelta, 'is over 16 MiB');
    const key = this.bytes();
    const value = this.bytes();
    const count = this.varint();
    if (count > MOST_HEADERS) return this.sample(start, timeDelta, offsetDelta, 'has over 10,000 headers');
    const headers = this.headers(count);
    if (this.at !== start + length) throw new RangeError('a record is not as long as it says');
    const weight = length + OVERHEAD.record + count * OVERHEAD.header;
    return { timeDelta, offsetDelta, key, value, headers, weight, fault: undefined };
  }

  private sample(start: number, timeDelta: number, offsetDelta: number, excess: string): BatchRecord {
    const value = Buffer.from(this.records.subarray(start, start + SAMPLE_BYTES));
    const fault = `the record ${excess}, so only its first bytes are kept`;
    return { timeDelta, offsetDelta, key: null, value, headers: NO_HEADERS, weight: SAMPLE_BYTES, fault };
  }

  private bytes(): Buffer | null {
    const length = this.varint();
    return length < 0 ? null : this.records.subarray(this.at, (this.at += length));
  }

  private headers(count: number): RecordHeaders {
    if (count === 0) return NO_HEADERS;
    const headers: RecordHeader[] = [];
    while (headers.length < count) headers.push([String(this.bytes()), this.bytes()]);
    return new HeaderList(headers);
  }
}
