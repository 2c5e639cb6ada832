import { Group, Text, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { HOOKLINE_URL, api } from '../../api/client.js';
import { useRead } from '../../api/queries.js';
import { ConfirmButton, DialogButton } from '../../parts/action.js';
import { Code } from '../../parts/code.js';
import { FormDialog, type Closable } from '../../parts/form.js';
import { Loaded } from '../../parts/loaded.js';
import { SecretDialog, useNewSecret } from '../../parts/new-secret.js';
import { Card } from '../../parts/page.js';
import { RowTitle } from '../../parts/text-link.js';
import { useFields } from '../../parts/use-fields.js';
import { forgetSecret } from '../../session/unsaved-secrets.js';
import { exactTime } from '../../text/format.js';
import type { OfEndpoint } from '../endpoints/with-endpoint.js';

/** One page is enough, since an endpoint has far fewer pull keys. */
const KEYS_LISTED = 100;

export function PullKeys({ webhook: { id } }: OfEndpoint): ReactNode {
  const keys = useRead('/api/webhooks/{id}/pull-keys', { path: { id }, query: { limit: KEYS_LISTED } });
  return (
    <Card>
      <Text>A pull key can fetch and acknowledge this endpoint&apos;s events, and nothing else.</Text>
      <Loaded query={keys}>
        {({ data }) =>
          data.map(({ id: keyId, name, hint, created_at, expires_at }) => (
            <Group key={keyId} justify="space-between" wrap="nowrap">
              <div>
                <RowTitle
                  detail={`ends in ${hint} · made ${exactTime(created_at)}${expires_at ? ` · expires ${exactTime(expires_at)}` : ''}`}
                >
                  {name}
                </RowTitle>
              </div>
              <ConfirmButton
                label="Revoke"
                size="xs"
                flex="none"
                question={`Revoke ${name}?`}
                consequence="A consumer that uses it gets no more events. They wait for one with another key. This cannot be undone."
                call={() => api().delete('/api/webhooks/{id}/pull-keys/{keyId}', { path: { id, keyId } })}
                onDone={() => forgetSecret(keyId)}
              />
            </Group>
          ))
        }
      </Loaded>
      <Group>
        <DialogButton label="Make a pull key">
          {(dialog) => <PullKeyDialog id={id} {...dialog} />}
        </DialogButton>
      </Group>
    </Card>
  );
}

function PullKeyDialog({ id, onClose }: Closable & { id: string }): ReactNode {
  const { values, bind } = useFields({ name: 'consumer' });
  const make = useNewSecret(async () => {
    const { data } = await api().post('/api/webhooks/{id}/pull-keys', { path: { id }, body: values });
    return { id: data.id, title: 'Pull key', subject: data.name, text: data.key };
  });
  if (make.data) return <SecretDialog title="Your new key" secret={make.data} onClose={onClose} />;
  return (
    <FormDialog title="Make a pull key" verb="Make the key" change={make} onClose={onClose}>
      <TextInput
        label="Name"
        description="Say what will use it."
        required
        data-autofocus
        {...bind('name', make.error)}
      />
    </FormDialog>
  );
}

export function PullGuide({ webhook: { id } }: OfEndpoint): ReactNode {
  const command = (call: string, body: string): string =>
    [
      `curl ${HOOKLINE_URL}/api/webhooks/${id}/${call}`,
      '-H "Authorization: Bearer $PULL_KEY"',
      "-H 'Content-Type: application/json'",
      `-d '${body}'`,
    ].join(' \\\n  ');
  return (
    <>
      <Code title="Fetch, in a loop" text={command('pull', '{"limit": 100, "wait": 20}')} />
      <Text c="dimmed">
        It waits up to 20 seconds for the first event. Each item of <code>data</code> has an{' '}
        <code>event_id</code>, a <code>body</code> and a <code>receipt</code>. Several consumers can fetch at
        once.
      </Text>
      <Code title="Acknowledge what you have handled" text={command('ack', '{"receipts": ["RECEIPT"]}')} />
      <Text c="dimmed">
        An event that is not acknowledged within the endpoint&apos;s timeout comes again, so deduplicate by
        its id.
      </Text>
    </>
  );
}
