import Table from 'cli-table3';
import { oneLine, printable } from './words.js';

export type Cell = string | number | null | undefined;

/** Each column's heading, and the function that gives its cell. */
export type Columns<Row> = Record<string, (row: Row) => Cell>;

const BORDERS = [
  ...['top', 'top-mid', 'top-left', 'top-right', 'bottom', 'bottom-mid', 'bottom-left', 'bottom-right'],
  ...['left', 'left-mid', 'mid', 'mid-mid', 'right', 'right-mid', 'middle'],
];

/** One line to a row and no borders, so that grep and awk work on it. */
export function table<Row>(columns: Columns<Row>, rows: Row[]): string {
  const cells = rows.map((row) => Object.values(columns).map((cellOf) => cellOf(row)));
  return aligned([Object.keys(columns).map((heading) => heading.toUpperCase()), ...cells]);
}

/** The fields of one thing, a line each. Those with no value are left out. */
export function details(fields: Record<string, Cell>): string {
  return aligned(Object.entries(fields).filter(([, value]) => (value ?? '') !== ''));
}

function aligned(rows: Cell[][]): string {
  const layout = new Table({
    chars: Object.fromEntries(BORDERS.map((border) => [border, ''])),
    style: { 'padding-left': 0, 'padding-right': 2, head: [], border: [], compact: true },
  });
  // Escaped first, since that changes a cell's width.
  layout.push(...rows.map((row) => row.map((cell) => printable(oneLine(String(cell ?? '-'))))));
  return layout.toString().replace(/ +$/gm, '');
}
