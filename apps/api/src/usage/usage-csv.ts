import { stringify } from 'csv-stringify/sync';
import type { UsageReport } from './usage.schemas.js';

const MONTH_NAME =
  'jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?|dec(ember)?';

/** What a spreadsheet would run as a formula, or turn into a number, a date, a time or a truth value. */
const NOT_READ_AS_TEXT = [
  // An id that has an apostrophe of its own gets another, so that removing one always gives the id.
  /^[^\p{L}\d_]/u,
  /^\d[-+\d.,:/% etz]*([ap]m?)?$/i,
  new RegExp(`^(?=.*\\d)[-\\d.,/ ]*(${MONTH_NAME})[-\\d.,:/ ]*$`, 'i'),
  /^(true|false)$/i,
];

/** Quotes alone do not keep a cell as text, and a leading apostrophe does. */
function asText(cell: string): string {
  return NOT_READ_AS_TEXT.some((pattern) => pattern.test(cell)) ? `'${cell}` : cell;
}

export function usageAsCsv({ data }: Pick<UsageReport, 'data'>): string {
  return stringify(data, {
    header: true,
    columns: ['tenant', 'events', 'deliveries', 'attempts', 'bytes'],
    record_delimiter: 'windows',
    // Some locales split cells at a semicolon, and what follows it could be a formula.
    quoted_match: ';',
    cast: { string: asText },
  });
}

/** The name says what the rows cannot: that the month is still open, or was not counted from its start. */
export function csvFileName({ month, status, counted_since }: UsageReport): string {
  return `usage-${month}${status === 'open' ? '-open' : ''}${counted_since ? '-partial' : ''}.csv`;
}
