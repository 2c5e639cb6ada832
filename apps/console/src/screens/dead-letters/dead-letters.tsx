import { useState, type ReactNode } from 'react';
import { useRows } from '../../api/queries.js';
import { DialogButton } from '../../parts/action.js';
import {
  PERIOD_FILTERS,
  SUBJECT_FILTERS,
  TENANT_FILTER,
  useFilters,
  type Filter,
} from '../../parts/filters.js';
import { Empty } from '../../parts/loaded.js';
import { Page, Section } from '../../parts/page.js';
import { DeliveryTable } from '../deliveries/delivery-list.js';
import { BulkButtons, type BulkOrder } from './bulk-buttons.js';
import { Causes } from './causes.js';
import { Discards } from './discards.js';
import { RunningJobs } from './job-progress.js';
import { OrderDialog } from './order-dialog.js';

const CAUSE_FILTERS: Filter[] = [
  { name: 'reason', label: 'Reason', control: 'chip' },
  { name: 'last_error', label: 'Error', control: 'chip' },
];
const FILTERS: Filter[] = [
  ...PERIOD_FILTERS,
  TENANT_FILTER,
  { name: 'response_status', label: 'HTTP status' },
  { name: 'webhook_id', label: 'Endpoint', control: 'chip' },
  ...SUBJECT_FILTERS,
  ...CAUSE_FILTERS,
];

/** Causes cannot be grouped under these. */
const NARROW_FILTERS = [...SUBJECT_FILTERS, ...CAUSE_FILTERS];

export function DeadLetters(): ReactNode {
  const { terms, unfinished, bar, noMatch } = useFilters(FILTERS);
  // The dialog is kept here, since the row that opened it goes as its dead letters do.
  const [order, setOrder] = useState<BulkOrder>();
  const close = ({ opener }: BulkOrder): void => {
    setOrder(undefined);
    (opener.isConnected ? opener : document.querySelector('main'))?.focus();
  };
  const rows = useRows('/api/dead-letters', terms);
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
        <>
          <DialogButton label="Undo a discard">
            {(dialog) => <Discards tenant={terms.tenant} {...dialog} />}
          </DialogButton>
          {(hasAny || rows.isLoading || rows.hasNextPage) && (
            <BulkButtons suffix={noMatch ? ' these' : ' all'} onOrder={setOrder} />
          )}
        </>
      }
    >
      {bar}
      <RunningJobs />
      {hasAny && !NARROW_FILTERS.some(({ name }) => terms[name]) ? (
        <>
          <Section title="By cause">
            <Causes key={JSON.stringify(terms)} terms={terms} onOrder={setOrder} />
          </Section>
          <Section title="Latest">{table}</Section>
        </>
      ) : (
        table
      )}
      {order && (
        <OrderDialog
          verb={order.verb}
          selection={{ ...terms, ...order.cause }}
          unfinished={unfinished}
          onClose={() => close(order)}
        />
      )}
    </Page>
  );
}
