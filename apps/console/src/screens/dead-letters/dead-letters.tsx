import { useState, type ReactNode } from 'react';
import { api } from '../../api/client.js';
import { useRows } from '../../api/queries.js';
import { PERIOD_FILTERS, TENANT_FILTER, useFilters, type Filter } from '../../parts/filters.js';
import { Empty } from '../../parts/loaded.js';
import { Page, Section } from '../../parts/page.js';
import { DeliveryTable } from '../deliveries/delivery-list.js';
import { BulkButtons, type BulkOrder } from './bulk-buttons.js';
import { BulkDialog } from './bulk-dialog.js';
import { Causes } from './causes.js';
import { RunningJobs } from './job-progress.js';

const CAUSE_FILTERS: Filter[] = [
  { name: 'reason', label: 'Reason', control: 'chip' },
  { name: 'response_status', label: 'HTTP status', control: 'chip' },
  { name: 'last_error', label: 'Error', control: 'chip' },
];
const FILTERS: Filter[] = [
  ...PERIOD_FILTERS,
  TENANT_FILTER,
  { name: 'webhook_id', label: 'Endpoint', control: 'chip' },
  ...CAUSE_FILTERS,
];

export function DeadLetters(): ReactNode {
  const { terms, bar, noMatch } = useFilters(FILTERS);
  // The dialog is kept here, since the row that opened it goes as its dead letters do.
  const [order, setOrder] = useState<BulkOrder>();
  const selection = {
    ...terms,
    response_status: terms.response_status ? Number(terms.response_status) : undefined,
  };
  const close = ({ opener }: BulkOrder): void => {
    setOrder(undefined);
    (opener.isConnected ? opener : document.querySelector('main'))?.focus();
  };
  const rows = useRows('/api/dead-letters', selection);
  const hasAny = Boolean(rows.data?.length);
  const none = (
    <Empty title="No dead letters">A delivery that is given up waits here until it is replayed.</Empty>
  );
  const table = <DeliveryTable label="Dead letters" rows={rows} empty={noMatch ?? none} />;
  return (
    <Page
      title="Dead letters"
      about="Deliveries that were given up. Fix the cause, then replay them."
      actions={
        hasAny && (
          <BulkButtons selection={selection} suffix={noMatch ? ' these' : ' all'} onOrder={setOrder} />
        )
      }
    >
      {bar}
      <RunningJobs />
      {hasAny && !CAUSE_FILTERS.some(({ name }) => terms[name]) ? (
        <>
          <Section title="By cause">
            <Causes terms={terms} onOrder={setOrder} />
          </Section>
          <Section title="Latest">{table}</Section>
        </>
      ) : (
        table
      )}
      {order && <Ordered order={order} onClose={() => close(order)} />}
    </Page>
  );
}

function Ordered({
  order: { verb, selection },
  onClose,
}: {
  order: BulkOrder;
  onClose: () => void;
}): ReactNode {
  const route = verb === 'Replay' ? '/api/dead-letters/replay' : '/api/dead-letters/discard';
  return (
    <BulkDialog
      title={`${verb} dead letters`}
      verb={verb}
      selection={selection}
      start={({ dry_run, until }) =>
        api().post(route, { body: { ...selection, until: until ?? selection.until, all: true, dry_run } })
      }
      onClose={onClose}
    />
  );
}
