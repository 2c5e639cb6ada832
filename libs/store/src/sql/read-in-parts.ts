import { writeInParts } from '../errors.js';

/** Reads for a batch, in smaller parts if it passes the statement timeout. The rows are in the order of the parts. */
export async function readInParts<Item, Row>(
  items: Item[],
  read: (items: Item[]) => Promise<Row[]>,
): Promise<Row[]> {
  let rows: Row[] = [];
  await writeInParts(items, async (part) => {
    rows = rows.concat(await read(part));
  });
  return rows;
}
