import { Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useChange, type Change } from '../api/queries.js';
import { useSession } from '../session/session.js';
import { forgetSecret, keepSecret, useUnsavedSecrets, type Secret } from '../session/unsaved-secrets.js';
import { DialogButton } from './action.js';
import { Code } from './code.js';
import { Dialog, DoneButton, type Closable } from './form.js';
import { Notice } from './notice.js';
import { reveal } from './reveal.js';
import { useTerms } from './use-terms.js';

/** A change that may make a secret. The secret is kept even if its screen has gone when the answer comes. */
export function useNewSecret<Made extends Secret | Pick<Secret, 'id'>>(
  make: () => Promise<Made>,
): Change<Made> {
  const { tenant } = useSession();
  return useChange(async () => {
    const made = await make();
    if (isSecret(made)) keepSecret({ ...made, madeBy: tenant });
    return made;
  });
}

export function isSecret(made: Secret | Pick<Secret, 'id'> | undefined): made is Secret {
  return made !== undefined && 'text' in made;
}

export function NewSecret({ secret: { title, text } }: { secret: Secret }): ReactNode {
  return (
    <Stack ref={reveal} gap="xs" className="new-secret">
      <Code title={title} text={text} />
      <Text c="dimmed">Copy it now. Once you are done, it is not shown again.</Text>
    </Stack>
  );
}

/** Only its button closes it, and Escape does not. */
export function SecretDialog(props: Closable & { title: string; secret: Secret }): ReactNode {
  const { title, secret, onClose } = props;
  const finish = (): void => {
    forgetSecret(secret.id);
    onClose();
  };
  return (
    <Dialog title={title}>
      <NewSecret secret={secret} />
      <DoneButton onClose={finish} />
    </Dialog>
  );
}

/** Leads back to each secret that was left by a link, by Back or by a reload. A page names its own in `added`. */
export function UnsavedSecrets(): ReactNode {
  const [{ added }] = useTerms(['added']);
  const secrets = useUnsavedSecrets().filter(({ id }) => id !== added);
  if (secrets.length === 0) return null;
  return (
    <Stack gap="xs" mb="lg">
      {secrets.map((secret) => (
        <Notice
          key={secret.id}
          tone="warn"
          title="Have you saved your new secret?"
          action={
            <DialogButton label="Show it" size="xs">
              {(dialog) => <SecretDialog title="Your new secret" secret={secret} {...dialog} />}
            </DialogButton>
          }
        >
          {secret.title} for {secret.subject}
        </Notice>
      ))}
    </Stack>
  );
}
