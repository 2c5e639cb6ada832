const MAX_EXCERPT_BYTES = 4096;

/** The start of a response's body. */
export class Excerpt {
  bytes: Buffer | null = null;
  /** How much of the body has arrived, kept or not. */
  bodyBytes = 0;

  add(chunk: Buffer): void {
    if (this.bodyBytes < MAX_EXCERPT_BYTES && chunk.length > 0) {
      // concat copies, so the excerpt does not keep the socket's whole buffer alive.
      const length = Math.min(this.bodyBytes + chunk.length, MAX_EXCERPT_BYTES);
      this.bytes = Buffer.concat(this.bytes ? [this.bytes, chunk] : [chunk], length);
    }
    this.bodyBytes += chunk.length;
  }

  get truncated(): boolean {
    return this.bodyBytes > MAX_EXCERPT_BYTES;
  }
}
