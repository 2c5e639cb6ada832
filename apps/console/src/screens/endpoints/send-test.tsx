import { Button, Group, NativeSelect } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { api } from '../../api/client.js';
import { useAll, useChange } from '../../api/queries.js';
import { Form } from '../../parts/form.js';
import { to } from '../../parts/links.js';
import { Diagnosis, Failure, Notice } from '../../parts/notice.js';
import { TextLink } from '../../parts/text-link.js';
import { duration } from '../../text/format.js';
import { Response } from '../deliveries/response.js';

export const PING = 'test.ping';

export function SendTest({ webhookId: id }: { webhookId: string }): ReactNode {
  const examples =
    useAll('/api/event-types').data?.filter(
      ({ example_json, visibility }) => example_json && visibility === 'public',
    ) ?? [];
  const [type, setType] = useState(PING);
  const send = useChange(() => api().post('/api/webhooks/{id}/test', { path: { id }, body: { type } }));
  const sent = send.data;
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
        <Notice tone="warn" title="A server that ignores the test mark may act on this example.">
          Its id starts with hookline_test_, and it has the header webhook-test.
        </Notice>
      )}
      <Failure error={send.error} />
      <div aria-live="polite">
        {sent && <Diagnosis of={sent.attempt.diagnosis} />}
        {sent?.attempt.diagnosis === null && (
          <Notice tone="good" title={`Your server accepted it in ${duration(sent.attempt.duration_ms)}.`} />
        )}
      </div>
      {sent && (
        <>
          <Response of={sent.attempt} />
          <TextLink to={to.delivery({ webhook_id: id, event_id: sent.event_id })}>
            See the whole request
          </TextLink>
        </>
      )}
    </Form>
  );
}
