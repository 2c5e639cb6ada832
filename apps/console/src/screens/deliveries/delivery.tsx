import type { AnswerOf } from '@hookline/sdk';
import { Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { api } from '../../api/client.js';
import { useRead } from '../../api/queries.js';
import { useProgress } from '../../api/use-progress.js';
import { ChangeButton, ConfirmButton, DialogButton } from '../../parts/action.js';
import { Code } from '../../parts/code.js';
import { Facts } from '../../parts/facts.js';
import { to } from '../../parts/links.js';
import { Loaded } from '../../parts/loaded.js';
import { Diagnosis } from '../../parts/notice.js';
import { Card, Page, Section } from '../../parts/page.js';
import { DeliveryStatus } from '../../parts/status.js';
import { TextLink } from '../../parts/text-link.js';
import { ExactTime } from '../../parts/time.js';
import { useTerms } from '../../parts/use-terms.js';
import { useSession } from '../../session/session.js';
import { TenantLink } from '../tenants/tenant-link.js';
import { CurlDialog, Request, type DeliveryPath } from './request.js';
import { Response } from './response.js';
import { Timeline } from './timeline.js';

type Detail = AnswerOf<'get', '/api/webhooks/{id}/deliveries/{eventId}'>['data'];

export function Delivery(): ReactNode {
  const [{ webhook_id: id = '', event_id: eventId = '' }] = useTerms(['webhook_id', 'event_id']);
  const path = { id, eventId };
  const query = useRead('/api/webhooks/{id}/deliveries/{eventId}', { path });
  useProgress({ webhook_id: id, event_id: eventId }, query.refetch);
  const delivery = query.data?.data;
  return (
    <Page
      title={delivery?.event_type ?? 'Delivery'}
      back={
        delivery ? { to: to.endpoint(id), label: delivery.url } : { to: to.deliveries(), label: 'Deliveries' }
      }
      badge={delivery && <DeliveryStatus of={delivery} />}
      actions={delivery && <Actions delivery={delivery} path={path} />}
    >
      <Loaded query={query}>{({ data }) => <Story delivery={data} path={path} />}</Loaded>
    </Page>
  );
}

function Actions({ delivery: { status }, path }: { delivery: Detail; path: DeliveryPath }): ReactNode {
  return (
    <>
      <DialogButton label="Copy as curl">{(dialog) => <CurlDialog path={path} {...dialog} />}</DialogButton>
      {status === 'dead' && (
        <ConfirmButton
          label="Discard"
          question="Give this delivery up?"
          consequence="It leaves the dead letters, and a bulk replay no longer sends it."
          call={() => api().post('/api/webhooks/{id}/deliveries/{eventId}/discard', { path })}
        />
      )}
      <ChangeButton
        label={status === 'delivered' ? 'Send again' : 'Retry now'}
        variant={status === 'delivered' ? 'default' : 'filled'}
        call={() => api().post('/api/webhooks/{id}/deliveries/{eventId}/retry', { path })}
      />
    </>
  );
}

function Story({ delivery, path }: { delivery: Detail; path: DeliveryPath }): ReactNode {
  const { attempts, event_id, tenant, created_at, payload } = delivery;
  const { isOperator } = useSession();
  const [terms, change] = useTerms(['attempt']);
  const shown = attempts[Number(terms.attempt) - 1] ?? attempts.at(-1);
  const number = shown ? attempts.indexOf(shown) + 1 : 0;
  const isLatest = shown === attempts.at(-1);
  return (
    <>
      <Diagnosis
        of={isLatest ? (delivery.diagnosis ?? shown?.diagnosis ?? null) : (shown?.diagnosis ?? null)}
      />
      <div className="with-aside">
        <Stack>
          <Section title="Timeline">
            <Card>
              <Timeline
                delivery={delivery}
                shown={shown}
                onShow={(number) => change({ attempt: String(number) })}
              />
            </Card>
          </Section>
          <Card>
            <Facts
              of={{
                Event: <TextLink to={to.event(event_id, tenant)}>{event_id}</TextLink>,
                Tenant: isOperator && <TenantLink id={tenant} />,
                Accepted: <ExactTime of={created_at} />,
              }}
            />
          </Card>
        </Stack>
        <Stack>
          {shown && (
            <Section title={`Response to attempt ${number}`}>
              <Response of={shown} />
            </Section>
          )}
          <Section title="Request">
            {shown && <Request path={path} attemptedAt={shown.attempted_at} />}
            <Code title="Request body" text={payload} mayBeJson />
          </Section>
        </Stack>
      </div>
    </>
  );
}
