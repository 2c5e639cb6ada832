import { Button, TextInput, type TextInputProps } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { STORED } from '../api/edits.js';
import { useSession } from '../session/session.js';

interface Props extends Pick<TextInputProps, 'label' | 'description' | 'error' | 'required'> {
  value: string;
  onChange: (value: string) => void;
}

/** A password or a key. One that is stored is kept until it is typed over or removed, and cannot be half edited. */
export function CredentialInput({ value, onChange, required, ...look }: Props): ReactNode {
  const { mayChange } = useSession();
  const [whenEmpty, setWhenEmpty] = useState('');
  const isStored = value === STORED;
  if (isStored && whenEmpty !== STORED) setWhenEmpty(STORED);
  const remove = (): void => {
    setWhenEmpty('');
    onChange('');
  };
  const removal = isStored && !required && mayChange && (
    <Button variant="default" size="compact-xs" onClick={remove}>
      Remove
    </Button>
  );
  return (
    <TextInput
      {...look}
      type="password"
      // Otherwise a browser may fill in the key that signed in to the console.
      autoComplete="new-password"
      required={required && !isStored}
      withAsterisk={required}
      placeholder={isStored ? 'Saved, and hidden' : undefined}
      value={isStored ? '' : value}
      onChange={({ target }) => onChange(target.value || whenEmpty)}
      rightSection={removal}
      rightSectionWidth={76}
    />
  );
}
