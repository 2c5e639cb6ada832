import { Group, Radio, Stack, Text } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { api } from '../../api/client.js';
import { ConfirmButton, DialogButton } from '../../parts/action.js';
import { FormDialog, type Closable } from '../../parts/form.js';
import { SecretDialog, useNewSecret } from '../../parts/new-secret.js';
import { Notice } from '../../parts/notice.js';
import { Time } from '../../parts/time.js';
import { forgetSecret, type Secret } from '../../session/unsaved-secrets.js';
import type { OfEndpoint } from './with-endpoint.js';

const OVERLAPS = [
  { label: 'In 24 hours', description: 'Until then, requests are signed with both.', overlap: 86_400 },
  { label: 'When I say so', description: 'Retire it here once your server has the new one.' },
  {
    label: 'At once',
    description: 'For a secret that has leaked. A 401 or 403 is retried for a day.',
    overlap: 0,
  },
];

export function signingSecretOf({ id, url, secret }: { id: string; url: string; secret: string }): Secret {
  return { id, title: 'Signing secret', subject: url, text: secret };
}

/** The secret that a rotation makes is kept apart from the first, which is still needed if the rotation is dropped. */
function stagedIdOf(id: string): string {
  return `${id}/staged`;
}

/** Says that a rotation has begun and not ended. */
export function PendingRotation({ webhook, action }: OfEndpoint & { action?: ReactNode }): ReactNode {
  const staged = webhook.staged_secret;
  return (
    staged && (
      <Notice tone="info" title="Requests are signed with both the old secret and the new" action={action}>
        {staged.activates_at ? (
          <>
            The old one is retired <Time of={staged.activates_at} />.
          </>
        ) : (
          'Retire the old one once your server has the new.'
        )}
      </Notice>
    )
  );
}

export function Rotation({ webhook }: OfEndpoint): ReactNode {
  const { id, etag, staged_secret: staged } = webhook;
  // Someone else may have dropped this rotation and begun another, whose secret the receiver does not have.
  const asShown = { path: { id }, ifMatch: etag };
  return (
    <>
      <PendingRotation webhook={webhook} />
      {!staged && (
        <Text>A secret is shown only when it is made. If it is lost or has leaked, rotate it.</Text>
      )}
      <Group gap="xs">
        <DialogButton label="Rotate secret" disabled={staged !== null}>
          {(dialog) => <Rotate id={id} {...dialog} />}
        </DialogButton>
        {staged && (
          <>
            <ConfirmButton
              label="Retire the old secret"
              question="Retire the old secret?"
              consequence="A server that has only the old secret will refuse requests from now on."
              call={() => api().post('/api/webhooks/{id}/secret/activate', asShown)}
              onDone={() => forgetSecret(id)}
            />
            <ConfirmButton
              label="Drop the new secret"
              question="Drop the new secret?"
              consequence="Requests will be signed with the old secret alone."
              call={() => api().post('/api/webhooks/{id}/secret/cancel', asShown)}
              onDone={() => forgetSecret(stagedIdOf(id))}
            />
          </>
        )}
      </Group>
    </>
  );
}

function Rotate({ id, onClose }: Closable & { id: string }): ReactNode {
  const [choice, setChoice] = useState(0);
  const stage = useNewSecret(async () => {
    const body = { overlap: OVERLAPS[choice]?.overlap };
    const { data } = await api().post('/api/webhooks/{id}/secret/stage', { path: { id }, body });
    return { ...signingSecretOf(data), id: stagedIdOf(id), title: 'New signing secret' };
  });
  if (stage.data) return <SecretDialog title="Your new secret" secret={stage.data} onClose={onClose} />;
  return (
    <FormDialog title="Rotate the secret" verb="Make a new secret" change={stage} onClose={onClose}>
      <Radio.Group
        label="Retire the old secret"
        value={String(choice)}
        onChange={(index) => setChoice(Number(index))}
      >
        <Stack gap="xs" mt="xs">
          {OVERLAPS.map(({ label, description }, index) => (
            <Radio key={label} value={String(index)} label={label} description={description} />
          ))}
        </Stack>
      </Radio.Group>
    </FormDialog>
  );
}
