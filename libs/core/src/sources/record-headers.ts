export type RecordHeader = [name: string, value: Buffer | null];

/** A record's headers. A name can repeat. */
export interface RecordHeaders extends Iterable<RecordHeader> {
  /** Of a repeated header, the last. */
  get(name: string): Buffer | null | undefined;
  has(name: string): boolean;
}

/** Keeps every header in its order, where a `Map` would hide that one was given twice. */
export class HeaderList implements RecordHeaders {
  constructor(private readonly headers: RecordHeader[] = []) {}

  get(name: string): Buffer | null | undefined {
    return this.headers.findLast(([own]) => own === name)?.[1];
  }

  has(name: string): boolean {
    return this.get(name) !== undefined;
  }

  [Symbol.iterator](): Iterator<RecordHeader> {
    return this.headers.values();
  }
}
