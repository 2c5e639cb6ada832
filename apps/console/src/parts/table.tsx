import { Button, Paper, Table, VisuallyHidden } from '@mantine/core';
import { useState, type MouseEvent, type ReactNode } from 'react';
import type { Rows } from '../api/queries.js';
import { count } from '../text/format.js';
import { Empty, Loaded } from './loaded.js';

export interface Column<Row> {
  /** Empty for a column of buttons. */
  heading: string;
  cell: (row: Row) => ReactNode;
  /** Neither wraps, and numbers are set to the right. */
  kind?: 'number' | 'word';
}

interface Props<Row> {
  label: string;
  columns: (Column<Row> | false)[];
  keyOf: (row: Row, index: number) => string | number;
  /** A click on a row follows the link in its first cell. */
  opens?: boolean;
}

function followFirstLink({ target, currentTarget: row }: MouseEvent<HTMLElement>): void {
  const isPlain = target instanceof Element && row.contains(target) && !target.closest('a, button');
  if (isPlain && getSelection()?.isCollapsed) row.querySelector('a')?.click();
}

export function DataTable<Row>({
  label,
  columns,
  keyOf,
  opens,
  rows,
}: Props<Row> & { rows: Row[] }): ReactNode {
  const shown = columns.filter((column) => column !== false);
  return (
    <Paper className="table-frame">
      <Table className="rows" aria-label={label} verticalSpacing="xs" horizontalSpacing="md">
        <Table.Thead>
          <Table.Tr>
            {shown.map(({ heading, kind }) => (
              <Table.Th key={heading} data-kind={kind}>
                {heading || <VisuallyHidden>Actions</VisuallyHidden>}
              </Table.Th>
            ))}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {rows.map((row, index) => (
            <Table.Tr
              key={keyOf(row, index)}
              data-opens={opens}
              onClick={opens ? followFirstLink : undefined}
            >
              {shown.map(({ heading, kind, cell }) => (
                <Table.Td key={heading} data-heading={heading} data-kind={kind}>
                  {cell(row)}
                </Table.Td>
              ))}
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
    </Paper>
  );
}

/** For rows that are all at hand, but may be thousands. */
export function LongTable<Row>({ rows, ...table }: Props<Row> & { rows: Row[] }): ReactNode {
  const [most, setMost] = useState(25);
  return (
    <>
      <DataTable {...table} rows={rows.slice(0, most)} />
      {rows.length > most && (
        <Button variant="default" mx="auto" onClick={() => setMost(Infinity)}>
          Show all {count(rows.length)}
        </Button>
      )}
    </>
  );
}

export function PagedTable<Row>({
  rows,
  empty,
  ...table
}: Props<Row> & { rows: Rows<Row>; empty: ReactNode }): ReactNode {
  const { hasNextPage, isFetchingNextPage, fetchNextPage } = rows;
  const nothing = hasNextPage ? (
    <Empty title="Nothing so far">Older ones are still to be searched.</Empty>
  ) : (
    empty
  );
  return (
    <Loaded query={rows}>
      {(items) => (
        <>
          {items.length > 0 ? <DataTable {...table} rows={items} /> : nothing}
          {hasNextPage && (
            <Button variant="default" mx="auto" onClick={() => !isFetchingNextPage && void fetchNextPage()}>
              {isFetchingNextPage ? 'Loading…' : 'Show older'}
            </Button>
          )}
        </>
      )}
    </Loaded>
  );
}
