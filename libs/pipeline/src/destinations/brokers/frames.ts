/** Cuts a stream into frames whose head gives their length. It holds one frame at most, however that arrives. */
export class Frames {
  private readonly head: Buffer;
  private part: Buffer;
  private filled = 0;

  /** `lengthOf` counts the head too, and throws if the frame is not wanted. */
  constructor(
    headBytes: number,
    private readonly lengthOf: (head: Buffer) => number,
  ) {
    this.part = this.head = Buffer.alloc(headBytes);
  }

  *completedBy(chunk: Buffer): Generator<Buffer> {
    for (let at = 0; at < chunk.length;) {
      const copied = chunk.copy(this.part, this.filled, at);
      at += copied;
      this.filled += copied;
      if (this.part === this.head && this.filled === this.head.length) {
        this.part = Buffer.allocUnsafe(this.lengthOf(this.head));
        this.head.copy(this.part);
      }
      if (this.filled < this.part.length) continue;
      const frame = this.part;
      this.part = this.head;
      this.filled = 0;
      yield frame;
    }
  }
}
