import { isMap, isNode, isScalar, isSeq, type Document } from 'yaml';

/** Where the value at `path` starts in the text. If it is not written there, where its nearest parent starts. */
export function offsetOf(document: Document, path: PropertyKey[]): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const step of path) {
    const pair = isMap(node) && node.items.find(({ key }) => isScalar(key) && key.value === String(step));
    node = pair ? pair.value : isSeq(node) ? node.items[Number(step)] : undefined;
    const start = pair ? pair.key : node;
    if (isNode(start)) offset = start.range?.[0] ?? offset;
  }
  return offset;
}
