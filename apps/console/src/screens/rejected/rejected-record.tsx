import type { AnswerOf } from '@hookline/sdk';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useNavigate, useParams } from 'react-router';
import { api } from '../../api/client.js';
import { sentenceOf, statusOf } from '../../api/problems.js';
import { readOf } from '../../api/queries.js';
import { ChangeButton, ConfirmButton } from '../../parts/action.js';
import { Code } from '../../parts/code.js';
import { Facts } from '../../parts/facts.js';
import { Hidden } from '../../parts/hidden.js';
import { to } from '../../parts/links.js';
import { Loaded } from '../../parts/loaded.js';
import { Notice } from '../../parts/notice.js';
import { Card, Page } from '../../parts/page.js';
import { ExactTime } from '../../parts/time.js';
import { useSession } from '../../session/session.js';
import { TenantLinks } from '../tenants/tenant-link.js';

function textOf(base64: string | null): string {
  return new TextDecoder().decode(Uint8Array.from(atob(base64 ?? ''), (byte) => byte.charCodeAt(0)));
}

export function RejectedRecord(): ReactNode {
  const { id = '' } = useParams();
  const navigate = useNavigate();
  const path = { id };
  // A change that succeeds removes the record, and reading it again then would put a 404 in the audit log.
  const query = useQuery({
    ...readOf('/api/rejected-records/{id}', { path }),
    staleTime: 'static',
    gcTime: 0,
  });
  const reprocess = async (): Promise<void> => {
    try {
      const { data } = await api().post('/api/rejected-records/{id}/reprocess', { path });
      await navigate(to.events({ id: data.event_id }), { replace: true });
    } catch (error) {
      // It is still rejected, perhaps for another reason.
      if (statusOf(error as Error) === 422) await query.refetch();
      throw error;
    }
  };
  const actions = (
    <>
      <ConfirmButton
        label="Erase"
        question="Erase this record?"
        consequence="Its bytes are removed from Postgres, and it can no longer be read again."
        call={() => api().delete('/api/rejected-records/{id}', { path })}
        onDone={() => navigate(to.rejected(), { replace: true })}
      />
      <ChangeButton label="Read it again" variant="filled" call={reprocess} />
    </>
  );
  return (
    <Page
      title="Rejected record"
      back={{ to: to.rejected(), label: 'Rejected records' }}
      actions={query.data && actions}
    >
      <Loaded query={query}>{({ data }) => <Contents record={data} />}</Loaded>
    </Page>
  );
}

function Contents({ record }: { record: AnswerOf<'get', '/api/rejected-records/{id}'>['data'] }): ReactNode {
  const { reason, topic, partition, offset, tenants, event_id, rejected_at, headers, value } = record;
  const { seesPayloads } = useSession();
  const headerLines = headers.map(({ name, value_base64 }) => `${name}: ${textOf(value_base64)}`);
  return (
    <>
      <Notice tone="warn" title={sentenceOf({ message: reason })}>
        If a source’s settings or a schema were at fault, change them and read it again. Otherwise publish it
        anew.
      </Notice>
      <Card>
        <Facts
          of={{
            From: `${topic}, partition ${partition}, offset ${offset}`,
            Tenant: tenants.length > 0 && <TenantLinks ids={tenants} />,
            'Event id': event_id,
            Key: textOf(record.key_base64),
            Rejected: <ExactTime of={rejected_at} />,
          }}
        />
      </Card>
      {headers.length > 0 && <Code title="Headers" text={headerLines.join('\n')} />}
      {!seesPayloads ? (
        <Hidden what="The record’s content" />
      ) : record.withheld ? (
        <Card>
          Its contents are not kept, since its source leaves fields out. It can be read again for as long as
          its topic holds it.
        </Card>
      ) : (
        <Code title="Value" text={value} mayBeJson />
      )}
      {value.includes('\uFFFD') && (
        <Code title="Value in base64, since it is not all UTF-8" text={record.value_base64} />
      )}
    </>
  );
}
