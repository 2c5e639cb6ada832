import type { AnswerOf, Schemas } from '@hookline/sdk';
import { Stack } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { api } from '../../api/client.js';
import { useRead } from '../../api/queries.js';
import { useProgress } from '../../api/use-progress.js';
import { ChangeButton, DialogButton } from '../../parts/action.js';
import { Code } from '../../parts/code.js';
import { Facts } from '../../parts/facts.js';
import { Hidden } from '../../parts/hidden.js';
import { to } from '../../parts/links.js';
import { Loaded } from '../../parts/loaded.js';
import { Diagnosis, Notice } from '../../parts/notice.js';
import { Card, Page, Section } from '../../parts/page.js';
import { DeliveryStatus } from '../../parts/status.js';
import { TextLink } from '../../parts/text-link.js';
import { ExactTime } from '../../parts/time.js';
import { useTerms } from '../../parts/use-terms.js';
import { useSession } from '../../session/session.js';
import { PULL_ADDRESS, addressOf } from '../../text/format.js';
import { DiscardButton } from '../dead-letters/discard-button.js';
import { kindOf, type TargetKind } from '../destinations/target.js';
import { useEndpoint } from '../endpoints/with-endpoint.js';
import { TenantLink } from '../tenants/tenant-link.js';
import { wentElsewhere } from './delivery-list.js';
import { Hold } from './hold.js';
import { CurlDialog, Request, type DeliveryPath } from './request.js';
import { Response } from './response.js';
import { Timeline } from './timeline.js';

type Detail = AnswerOf<'get', '/api/webhooks/{id}/deliveries/{eventId}'>['data'];

const WORDS = {
  url: { outcome: 'Response to', sent: 'Request', body: 'Request body' },
  service: { outcome: 'Result of', sent: 'Message', body: 'Message body' },
  pull: { outcome: 'Result of', sent: 'Event', body: 'Body' },
};
const CONFIRMED = { service: 'The destination confirmed it.', pull: 'It was fetched and acknowledged.' };

export function Delivery(): ReactNode {
  const [{ webhook_id: id = '', event_id: eventId = '' }] = useTerms(['webhook_id', 'event_id']);
  // What was asked of one delivery must not show on the next.
  return <OneDelivery key={`${id} ${eventId}`} path={{ id, eventId }} />;
}

function OneDelivery({ path }: { path: DeliveryPath }): ReactNode {
  const { id, eventId } = path;
  const [, changeTerms] = useTerms([]);
  const [attemptsAtRetry, setAttemptsAtRetry] = useState<number>();
  const query = useRead('/api/webhooks/{id}/deliveries/{eventId}', { path });
  useProgress({ webhook_id: id, event_id: eventId }, query.refetch);
  const delivery = query.data?.data;
  const webhook = useEndpoint(id).data?.data;
  const isEndpointDeleted = Boolean(webhook?.deleted_at);
  const retry = async (): Promise<void> => {
    await api().post('/api/webhooks/{id}/deliveries/{eventId}/retry', { path });
    setAttemptsAtRetry(delivery?.attempt_count);
    changeTerms({ attempt: '' });
  };
  return (
    <Page
      title={delivery?.event_type ?? 'Delivery'}
      back={
        delivery
          ? { to: to.endpoint(id), label: wentElsewhere(delivery) ? 'Endpoint' : addressOf(delivery.url) }
          : { to: to.deliveries(), label: 'Deliveries' }
      }
      badge={delivery && <DeliveryStatus of={delivery} />}
      about={isEndpointDeleted && 'Its endpoint was deleted, so it cannot be sent again.'}
      actions={
        delivery &&
        !isEndpointDeleted && <Actions delivery={delivery} webhook={webhook} path={path} retry={retry} />
      }
    >
      <Loaded query={query}>
        {({ data }) => (
          <>
            <Hold delivery={data} attemptsAtRetry={attemptsAtRetry} />
            <Story delivery={data} webhook={webhook} path={path} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

interface Props {
  delivery: Detail;
  /** Undefined until it is loaded. */
  webhook: Schemas['Webhook'] | undefined;
  path: DeliveryPath;
}

function Actions({ delivery, webhook, path, retry }: Props & { retry: () => Promise<void> }): ReactNode {
  const { status, hold, cancel_reason } = delivery;
  // A disabled endpoint takes no retry. Only one who may change it is offered to enable it.
  const right = webhook?.active === false ? 'mayChange' : 'mayRetry';
  // Both would send the event, early or after it was cancelled.
  if (hold?.reason === 'schedule' || cancel_reason === 'event_cancelled') return null;
  return (
    <>
      {!webhook?.destination && (
        <DialogButton label="Copy as curl">{(dialog) => <CurlDialog path={path} {...dialog} />}</DialogButton>
      )}
      <DiscardButton delivery={delivery} path={path} />
      <ChangeButton
        // A consumer has it, and a retry would change nothing.
        disabled={hold?.reason === 'ack'}
        label={status === 'delivered' ? 'Send again' : 'Retry now'}
        variant={status === 'delivered' ? 'default' : 'filled'}
        right={right}
        call={retry}
      />
    </>
  );
}

/** The endpoint may have had another kind of destination then. Of those, only a URL gives a status. */
function kindOfAttempt(attempt: Schemas['Attempt'] | undefined, webhook: Props['webhook']): TargetKind {
  if (webhook && (!attempt || attempt.url === webhook.url)) return kindOf(webhook);
  if (attempt?.response_status !== null) return 'url';
  if (attempt.url === PULL_ADDRESS) return 'pull';
  return attempt.failure && /^https?:/i.test(attempt.url) ? 'url' : 'service';
}

function Story({ delivery, webhook, path }: Props): ReactNode {
  const { attempts, event_id, tenant, created_at, payload, restorable_until } = delivery;
  const { isOperator, seesPayloads } = useSession();
  const [terms, change] = useTerms(['attempt']);
  const shown = attempts[Number(terms.attempt) - 1] ?? attempts.at(-1);
  const number = shown ? attempts.indexOf(shown) + 1 : 0;
  // The banner tells how things stand. One that was delivered or replayed has left its failures behind.
  const trouble = ['delivered', 'pending'].includes(delivery.status) ? null : delivery.diagnosis;
  const kind = kindOfAttempt(shown, webhook);
  const words = WORDS[kind];
  return (
    <>
      <Diagnosis of={trouble} />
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
                'Sent to': kind !== 'pull' && delivery.last_attempt_url,
                'Endpoint now': wentElsewhere(delivery) && addressOf(delivery.url),
                Tenant: isOperator && <TenantLink id={tenant} />,
                'Can be restored until': delivery.cancel_reason && restorable_until && (
                  <ExactTime of={restorable_until} />
                ),
                Accepted: <ExactTime of={created_at} />,
              }}
            />
          </Card>
        </Stack>
        <Stack>
          {shown && (
            <Section title={`${words.outcome} attempt ${number}`}>
              {shown.diagnosis?.summary !== trouble?.summary && (
                <Diagnosis of={shown.diagnosis} tone="quiet" />
              )}
              <Response of={shown} />
              {kind !== 'url' && !shown.diagnosis && <Notice tone="good" title={CONFIRMED[kind]} />}
            </Section>
          )}
          <Section title={words.sent}>
            {seesPayloads && shown && shown.failure !== 'transform' && kind !== 'pull' && (
              <Request
                path={path}
                attemptedAt={shown.attempted_at}
                isHttp={kind === 'url'}
                isBatched={Boolean(webhook?.batch)}
              />
            )}
            {seesPayloads ? (
              <Code
                title={
                  delivery.attempts.at(-1)?.failure === 'transform' ? 'Event before any script' : words.body
                }
                text={payload}
                mayBeJson
              />
            ) : (
              <Hidden what="The payload" />
            )}
          </Section>
        </Stack>
      </div>
    </>
  );
}
