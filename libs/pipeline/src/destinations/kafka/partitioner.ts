const SEED = 0x9747b28c;
const MIX = 0x5bd1e995;

/** Where the Java client would put this key, so that other producers' records for it are in the same partition. */
export function partitionOf(key: Buffer, partitions: number): number {
  return (murmur2(key) & 0x7fffffff) % partitions;
}

function murmur2(bytes: Buffer): number {
  const rest = bytes.length % 4;
  const wholeWords = bytes.length - rest;
  let hash = SEED ^ bytes.length;
  for (let at = 0; at < wholeWords; at += 4) {
    const word = Math.imul(bytes.readInt32LE(at), MIX);
    hash = Math.imul(hash, MIX) ^ Math.imul(word ^ (word >>> 24), MIX);
  }
  if (rest > 0) hash = Math.imul(hash ^ bytes.readUIntLE(wholeWords, rest), MIX);
  hash = Math.imul(hash ^ (hash >>> 13), MIX);
  return hash ^ (hash >>> 15);
}
