import type { Schemas } from '@hookline/sdk';
import { NativeSelect } from '@mantine/core';
import type { ReactNode } from 'react';

export type Signature = Schemas['Webhook']['signature'];

const SIGNATURES = [
  { value: 'hmac', label: 'HMAC, with a shared secret' },
  { value: 'ed25519', label: 'Ed25519, with a public key' },
];

export function SignatureField(props: { value: Signature; onChange: (value: Signature) => void }): ReactNode {
  return (
    <NativeSelect
      label="Signature"
      description={
        props.value === 'ed25519' && 'You verify with a public key, so you have no secret to protect.'
      }
      data={SIGNATURES}
      value={props.value}
      onChange={({ target }) => props.onChange(target.value as Signature)}
    />
  );
}
