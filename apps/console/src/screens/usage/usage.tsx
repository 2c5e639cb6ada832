import type { Schemas } from '@hookline/sdk';
import { Button, NativeSelect } from '@mantine/core';
import type { ReactNode } from 'react';
import { api } from '../../api/client.js';
import { useChange, useRead } from '../../api/queries.js';
import { Empty, Loaded } from '../../parts/loaded.js';
import { Failure, Notice } from '../../parts/notice.js';
import { Page } from '../../parts/page.js';
import { saveFile } from '../../parts/save-file.js';
import { LongTable, type Column } from '../../parts/table.js';
import { useTerms } from '../../parts/use-terms.js';
import { count, exactTime } from '../../text/format.js';
import { TenantLink } from '../tenants/tenant-link.js';

type Report = Schemas['UsageReport'];
type Row = Report['data'][number];

const MONTHS_OFFERED = 36;
const MONTH_NAME = new Intl.DateTimeFormat('en', { month: 'long', year: 'numeric', timeZone: 'UTC' });

const countColumn = (heading: string, field: Exclude<keyof Row, 'tenant'>): Column<Row> => ({
  heading,
  kind: 'number',
  cell: (row) => count(row[field]),
});

const COLUMNS: Column<Row>[] = [
  { heading: 'Tenant', cell: ({ tenant }) => <TenantLink id={tenant} /> },
  countColumn('Events', 'events'),
  countColumn('Deliveries', 'deliveries'),
  countColumn('Attempts', 'attempts'),
  countColumn('Bytes', 'bytes'),
];

function monthBefore(months: number): { value: string; label: string } {
  const now = new Date();
  const start = new Date(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() - months));
  return { value: start.toISOString().slice(0, 'YYYY-MM'.length), label: MONTH_NAME.format(start) };
}

export function Usage(): ReactNode {
  const [{ month = monthBefore(0).value }, change] = useTerms(['month']);
  const report = useRead('/api/usage', { query: { month } });
  const save = useChange(saveCsv);
  const months = Array.from({ length: MONTHS_OFFERED }, (_, back) => monthBefore(back));
  const actions = (
    <>
      <NativeSelect
        aria-label="Month"
        // The address can name any other month.
        data={months.some(({ value }) => value === month) ? months : [...months, month]}
        value={month}
        onChange={({ target }) => change({ month: target.value })}
      />
      <Button
        variant="default"
        disabled={!report.data}
        aria-busy={save.isPending}
        onClick={() => report.data && save.mutate(report.data)}
      >
        Download CSV
      </Button>
    </>
  );
  return (
    <Page title="Usage" about="What each tenant used in a month, in UTC." actions={actions}>
      <Failure error={save.error} />
      <Loaded query={report}>{(loaded) => <Figures report={loaded} />}</Loaded>
    </Page>
  );
}

function Figures({ report: { status, counted_since, data } }: { report: Report }): ReactNode {
  return (
    <>
      {status === 'open' && <Notice tone="info" title="This month is still open, so its figures can grow" />}
      {counted_since && (
        <Notice tone="warn" title="Part of this month is missing">
          Counting began with an upgrade, at {exactTime(counted_since)}.
        </Notice>
      )}
      {data.length > 0 ? (
        <LongTable label="Usage" rows={data} keyOf={({ tenant }) => tenant} columns={COLUMNS} />
      ) : (
        <Empty title="No usage was counted in this month" />
      )}
    </>
  );
}

/** The report was read first, so a month that it calls closed was closed for the file too. */
async function saveCsv({ month, status, counted_since }: Report): Promise<void> {
  const name = ['usage', month, status === 'open' && 'open', counted_since && 'partial']
    .filter(Boolean)
    .join('-');
  saveFile(`${name}.csv`, new Blob([await api().exportUsage({ month })], { type: 'text/csv' }));
}
