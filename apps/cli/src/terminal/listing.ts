import { note, outputClosed, outputTaken, print } from './output.js';
import { table, type Columns } from './table.js';

const LARGEST_PAGE = 250;

export interface ListOptions {
  limit: number;
  all?: boolean;
}

interface Listing<Row> {
  /** What the rows are, such as `webhooks`. */
  of: string;
  columns: Columns<Row>;
  rows: (pageSize: number) => AsyncIterable<Row>;
}

/** Prints a table or a JSON array. A long one comes in parts, so it starts at once and is never held whole. */
export async function printList<Row>(
  { json }: { json: boolean },
  { limit, all }: ListOptions,
  { of, columns, rows }: Listing<Row>,
): Promise<void> {
  const most = all ? Infinity : limit;
  let part: Row[] = [];
  let count = 0;
  const printPart = (isLast: boolean): void => {
    const isFirst = count === part.length;
    print(json ? jsonPart(part, isFirst, isLast) : tablePart(columns, part, isFirst));
    part = [];
  };

  let hasMore = false;
  // One more than the limit tells whether any was left out.
  for await (const row of rows(Math.min(most + 1, LARGEST_PAGE))) {
    hasMore = count === most;
    if (hasMore) break;
    if (part.length === LARGEST_PAGE) {
      printPart(false);
      await outputTaken();
      if (outputClosed.aborted) return;
    }
    part.push(row);
    count++;
  }

  if (count > 0) printPart(true);
  else if (json) print('[]');
  else note(`No ${of} found.`);
  if (hasMore) note(`There are more ${of} than these ${count}. Raise --limit, or give --all.`);
}

function jsonPart(rows: unknown[], isFirst: boolean, isLast: boolean): string {
  const items = rows.map((row) => `  ${JSON.stringify(row)}`).join(',\n');
  return `${isFirst ? '[\n' : ''}${items}${isLast ? '\n]' : ','}`;
}

function tablePart<Row>(columns: Columns<Row>, rows: Row[], isFirst: boolean): string {
  const text = table(columns, rows);
  return isFirst ? text : text.slice(text.indexOf('\n') + 1);
}
