import type { ReactNode } from 'react';
import { api } from '../../api/client.js';
import type { Closable } from '../../parts/form.js';
import { exactTime } from '../../text/format.js';
import type { BulkOrder, Selection } from './bulk-buttons.js';
import { BulkDialog, useCount } from './bulk-dialog.js';
import { SelectionFacts } from './selection-facts.js';

interface Props extends Closable, Pick<BulkOrder, 'verb'> {
  selection: Selection;
  /** The label of a filter that is partly typed. */
  unfinished?: string;
}

/** Replays or discards the dead letters that it names and counts, and no others. */
export function OrderDialog({ verb, selection, unfinished, onClose }: Props): ReactNode {
  const route = verb === 'Replay' ? '/api/dead-letters/replay' : '/api/dead-letters/discard';
  const count = useCount(unfinished ? undefined : { route, selection }, () =>
    api().post(route, { body: { ...selection, dry_run: true } }),
  );
  const undoUntil = count.data?.restorable_until;
  return (
    <BulkDialog
      title={`${verb} dead letters`}
      verb={verb}
      count={count}
      obstacle={unfinished && `The filter “${unfinished}” is only partly typed. Finish it or clear it first.`}
      effect={
        undoUntil
          ? `They are cancelled, and a replay no longer sends them. You can undo this until ${exactTime(undoUntil)}.`
          : 'Each starts its retries afresh. Disabled endpoints are skipped.'
      }
      start={({ selection: { until }, total }) =>
        api().post(route, { body: { ...selection, all: true, until: String(until), max_total: total } })
      }
      onClose={onClose}
    >
      {!unfinished && <SelectionFacts of={selection} />}
    </BulkDialog>
  );
}
