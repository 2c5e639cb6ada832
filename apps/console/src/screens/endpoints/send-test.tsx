import { Button, Group, NativeSelect } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { api } from '../../api/client.js';
import { useAll, useChange, useRead } from '../../api/queries.js';
import { DialogButton } from '../../parts/action.js';
import { Dialog, Form } from '../../parts/form.js';
import { to } from '../../parts/links.js';
import { Diagnosis, Failure, Notice } from '../../parts/notice.js';
import { TextLink } from '../../parts/text-link.js';
import { duration } from '../../text/format.js';
import { Response } from '../deliveries/response.js';
import { kindOf } from '../destinations/target.js';
import type { OfEndpoint } from './with-endpoint.js';

export const PING = 'test.ping';
const QUEUED_EVERY_MS = 1000;

export function SendTestButton({ webhook }: OfEndpoint): ReactNode {
  return (
    <DialogButton label="Send test">
      {(dialog) => (
        <Dialog title="Send a test" {...dialog}>
          <SendTest webhook={webhook} />
        </Dialog>
      )}
    </DialogButton>
  );
}

export function SendTest({ webhook }: OfEndpoint): ReactNode {
  const { id } = webhook;
  const hasUrl = kindOf(webhook) === 'url';
  const examples =
    useAll('/api/event-types').data?.filter(
      ({ example_json, visibility }) => example_json && visibility === 'public',
    ) ?? [];
  const [type, setType] = useState(PING);
  const send = useChange(() => api().post('/api/webhooks/{id}/test', { path: { id }, body: { type } }));
  const sent = send.data;
  const attempt = sent?.status === 'sent' ? sent.attempt : undefined;
  return (
    <Form onSubmit={() => send.mutate()}>
      <Group align="flex-end" gap="xs">
        <NativeSelect
          flex={1}
          label="Event"
          data={[...new Set([PING, ...examples.map(({ name }) => name).sort()])]}
          value={type}
          onChange={({ target }) => setType(target.value)}
        />
        <Button type="submit" aria-disabled={send.isPending}>
          {send.isPending ? 'Sending…' : 'Send'}
        </Button>
      </Group>
      {type !== PING && (
        <Notice
          tone="warn"
          title={`A ${hasUrl ? 'server' : 'consumer'} that ignores the test mark may act on this example.`}
        >
          Its id starts with hookline_test_{hasUrl && ', and it has the header webhook-test'}.
        </Notice>
      )}
      <Failure error={send.error} />
      <div aria-live="polite">
        {sent?.status === 'queued' && <QueuedTest webhookId={id} eventId={sent.event_id} />}
        {attempt && <Diagnosis of={attempt.diagnosis} />}
        {attempt?.diagnosis === null && (
          <Notice
            tone="good"
            title={`${hasUrl ? 'Your server' : 'The destination'} accepted it in ${duration(attempt.duration_ms)}.`}
          />
        )}
      </div>
      {sent && (
        <>
          {attempt && <Response of={attempt} />}
          <TextLink to={to.delivery({ webhook_id: id, event_id: sent.event_id })}>
            {hasUrl ? 'See the whole request' : 'See the delivery'}
          </TextLink>
        </>
      )}
    </Form>
  );
}

/** Follows a pull endpoint's test, which waits in line like any event. */
function QueuedTest({ webhookId, eventId }: { webhookId: string; eventId: string }): ReactNode {
  const query = { webhook_id: webhookId, event_id: eventId };
  const delivery = useRead('/api/deliveries', { query }, { everyMs: QUEUED_EVERY_MS }).data?.data[0];
  if (delivery?.status === 'delivered') {
    return <Notice tone="good" title="Your consumer fetched and acknowledged it." />;
  }
  if (!delivery?.hold && delivery?.diagnosis) return <Diagnosis of={delivery.diagnosis} />;
  return (
    <Notice tone="info" title="The test is queued.">
      {delivery?.hold?.summary}
    </Notice>
  );
}
