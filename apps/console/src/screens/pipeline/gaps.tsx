import type { Schemas } from '@hookline/sdk';
import type { ReactNode } from 'react';
import { api } from '../../api/client.js';
import { LIVE_MS, useRead } from '../../api/queries.js';
import { ConfirmButton } from '../../parts/action.js';
import { Notice } from '../../parts/notice.js';
import { Time } from '../../parts/time.js';
import { count } from '../../text/format.js';

type Gap = Schemas['SourceGap'];

/** More appear as these are acknowledged. */
const MOST_SHOWN = 5;

/** The losses in Kafka that nobody has acknowledged. */
export function Gaps(): ReactNode {
  const query = { acknowledged: 'false', limit: MOST_SHOWN } as const;
  const gaps = useRead('/api/source-gaps', { query }, { everyMs: LIVE_MS }).data?.data ?? [];
  return gaps.map((gap) => (
    <Notice key={gap.id} tone="bad" title={titleOf(gap)} action={<Acknowledge gap={gap} />}>
      <span>
        {detailOf(gap)} Found <Time of={gap.found_at} />. Have the producer republish what is missing.
      </span>
    </Notice>
  ));
}

function Acknowledge({ gap }: { gap: Gap }): ReactNode {
  return (
    <ConfirmButton
      label="Acknowledge"
      question="Acknowledge this gap?"
      consequence={`${titleOf(gap)}. Its alert ends and it leaves this page. The records do not come back.`}
      call={() => api().post('/api/source-gaps/{id}/acknowledge', { path: { id: gap.id } })}
    />
  );
}

function titleOf({ topic, partition, records }: Gap): string {
  const place = `${topic}, partition ${partition}`;
  if (records === null) return `Records may have been lost on ${place}`;
  return `${count(records)} ${records === 1 ? 'record was' : 'records were'} never read on ${place}`;
}

function detailOf({ cause, first_offset, last_offset }: Gap): string {
  const removed =
    first_offset === last_offset
      ? `offset ${first_offset}`
      : `offsets ${first_offset} to ${String(last_offset)}`;
  const details = {
    deleted: `Kafka removed ${removed} before Hookline got that far.`,
    truncated: `The log was cut back to offset ${first_offset}, and Hookline went on from there.`,
    recreated: `The topic was made anew after Hookline had read up to offset ${first_offset}.`,
  };
  return details[cause];
}
