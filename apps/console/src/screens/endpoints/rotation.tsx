import { Group, Radio, Stack, Text } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { api } from '../../api/client.js';
import { ConfirmButton, DialogButton } from '../../parts/action.js';
import { Code } from '../../parts/code.js';
import { Dialog, DoneButton, FormDialog, type Closable } from '../../parts/form.js';
import { SecretDialog, isSecret, useNewSecret } from '../../parts/new-secret.js';
import { Notice } from '../../parts/notice.js';
import { Time } from '../../parts/time.js';
import { forgetSecret, type Secret } from '../../session/unsaved-secrets.js';
import { kindOf } from '../destinations/target.js';
import { SignatureField } from './signature-field.js';
import type { OfEndpoint } from './with-endpoint.js';

const NOUNS = { hmac: 'secret', ed25519: 'key' };

const OVERLAPS = [
  { label: 'In 24 hours', description: 'Until then, events are signed with both.', overlap: 86_400 },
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

/** What the receiver verifies with, now and once the rotation has ended. */
function nounsOf({ signature, staged_secret: staged }: OfEndpoint['webhook']): { old: string; next: string } {
  return { old: NOUNS[signature], next: NOUNS[staged?.signature ?? signature] };
}

/** Says that a rotation has begun and not ended. */
export function PendingRotation({ webhook, action }: OfEndpoint & { action?: ReactNode }): ReactNode {
  const staged = webhook.staged_secret;
  const { old, next } = nounsOf(webhook);
  const signed = kindOf(webhook) === 'url' ? 'Requests' : 'Messages';
  return (
    staged && (
      <Notice
        tone="info"
        title={`${signed} are signed with both the old ${old} and the new${next === old ? '' : ` ${next}`}`}
        action={action}
      >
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
  const { id, etag, public_key: publicKey, staged_secret: staged } = webhook;
  const { old, next } = nounsOf(webhook);
  // Someone else may have dropped this rotation and begun another, whose secret the receiver does not have.
  const asShown = { path: { id }, ifMatch: etag };
  return (
    <>
      <PendingRotation webhook={webhook} />
      {publicKey && <Code title="Public key" text={publicKey} />}
      {staged?.public_key && <Code title="New public key" text={staged.public_key} />}
      {!staged && (
        <Text>
          {publicKey
            ? 'Signatures are Ed25519, and the private key is never shown. Rotate to replace it, or to change over to HMAC.'
            : 'A secret is shown only when it is made. If it is lost or has leaked, rotate it. A rotation can also change over to Ed25519.'}
        </Text>
      )}
      <Group gap="xs">
        <DialogButton label={`Rotate ${old}`} disabled={staged !== null}>
          {(dialog) => <Rotate webhook={webhook} {...dialog} />}
        </DialogButton>
        {staged && (
          <>
            <ConfirmButton
              label={`Retire the old ${old}`}
              question={`Retire the old ${old}?`}
              consequence={`A server that has only the old ${old} will refuse events from now on.`}
              call={() => api().post('/api/webhooks/{id}/secret/activate', asShown)}
              onDone={() => forgetSecret(id)}
            />
            <ConfirmButton
              label={`Drop the new ${next}`}
              question={`Drop the new ${next}?`}
              consequence={`Events will be signed with the old ${old} alone.`}
              call={() => api().post('/api/webhooks/{id}/secret/cancel', asShown)}
              onDone={() => forgetSecret(stagedIdOf(id))}
            />
          </>
        )}
      </Group>
    </>
  );
}

function Rotate({ webhook, onClose }: Closable & OfEndpoint): ReactNode {
  const { id } = webhook;
  const [choice, setChoice] = useState(0);
  const [signature, setSignature] = useState(webhook.signature);
  const stage = useNewSecret(async () => {
    const body = { overlap: OVERLAPS[choice]?.overlap, signature };
    const { data } = await api().post('/api/webhooks/{id}/secret/stage', { path: { id }, body });
    if (signature === 'ed25519') return { id, publicKey: data.secret };
    return { ...signingSecretOf(data), id: stagedIdOf(id), title: 'New signing secret' };
  });
  if (isSecret(stage.data)) {
    return <SecretDialog title="Your new secret" secret={stage.data} onClose={onClose} />;
  }
  if (stage.data) {
    return (
      <Dialog title="Your new public key" onClose={onClose}>
        <Code title="Give this to your server" text={stage.data.publicKey} />
        <DoneButton onClose={onClose} />
      </Dialog>
    );
  }
  const { old } = nounsOf(webhook);
  return (
    <FormDialog
      title={`Rotate the ${old}`}
      verb={`Make a new ${NOUNS[signature]}`}
      change={stage}
      onClose={onClose}
    >
      <Radio.Group
        label={`Retire the old ${old}`}
        value={String(choice)}
        onChange={(index) => setChoice(Number(index))}
      >
        <Stack gap="xs" mt="xs">
          {OVERLAPS.map(({ label, description }, index) => (
            <Radio key={label} value={String(index)} label={label} description={description} />
          ))}
        </Stack>
      </Radio.Group>
      <SignatureField value={signature} onChange={setSignature} />
    </FormDialog>
  );
}
