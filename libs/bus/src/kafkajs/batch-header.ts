/** Where each field starts in the header of a record batch (format version 2). */
export const HEADER = {
  firstOffset: 0,
  length: 8,
  leaderEpoch: 12,
  formatVersion: 16,
  checksum: 17,
  attributes: 21,
  lastOffsetDelta: 23,
  firstTimestamp: 27,
  maxTimestamp: 35,
  producerId: 43,
  count: 57,
};

export const HEADER_BYTES = 61;

/** `length` counts the bytes from here on. */
export const LENGTH_END = 12;

export const ATTRIBUTES = { codec: 0x07, logAppendTime: 0x08, transactional: 0x10, control: 0x20 };
