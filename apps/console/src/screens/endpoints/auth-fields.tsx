import type { BodyOf } from '@hookline/sdk';
import { NativeSelect, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { faultIn } from '../../api/problems.js';
import { CredentialInput } from '../../parts/credential-input.js';
import type { OfEndpoint } from './with-endpoint.js';

const TYPES = [
  { value: '', label: 'None' },
  { value: 'basic', label: 'Basic' },
  { value: 'oauth2', label: 'OAuth 2 client credentials' },
];

/** The fields of every type, so that a look at another loses nothing. */
export const NO_AUTH = {
  type: '',
  username: '',
  password: '',
  token_url: '',
  client_id: '',
  client_secret: '',
  scope: '',
  audience: '',
};
type TypedAuth = typeof NO_AUTH;

export function typedAuthOf(auth: OfEndpoint['webhook']['auth']): TypedAuth {
  return { ...NO_AUTH, ...Object.fromEntries(Object.entries(auth ?? {}).filter(([, value]) => value)) };
}

export function authBody(typed: TypedAuth): BodyOf<'post', '/api/webhooks'>['auth'] {
  const { type, username, password, token_url, client_id, client_secret, scope, audience } = typed;
  if (type === 'basic') return { type, username, password };
  if (type !== 'oauth2') return null;
  const optional = { scope: scope.trim() || undefined, audience: audience.trim() || undefined };
  return { type, token_url, client_id, client_secret, ...optional };
}

interface Props {
  value: TypedAuth;
  onChange: (auth: TypedAuth) => void;
  error: Error | null;
}

export function AuthFields({ value: auth, onChange, error }: Props): ReactNode {
  const set = (name: keyof TypedAuth, text: string): void => onChange({ ...auth, [name]: text });
  const text = (name: keyof TypedAuth, label: string, description?: string): ReactNode => (
    <TextInput
      label={label}
      description={description}
      required={description === undefined}
      autoComplete="off"
      autoCapitalize="off"
      spellCheck={false}
      value={auth[name]}
      onChange={({ target }) => set(name, target.value)}
      error={faultIn(error, `auth.${name}`)}
    />
  );
  const credential = (name: keyof TypedAuth, label: string, required: boolean): ReactNode => (
    <CredentialInput
      label={label}
      required={required}
      value={auth[name]}
      onChange={(typed) => set(name, typed)}
      error={faultIn(error, `auth.${name}`)}
    />
  );
  return (
    <>
      <NativeSelect
        label="Authentication"
        description="For a server that asks for more than the signature."
        data={TYPES}
        value={auth.type}
        onChange={({ target }) => set('type', target.value)}
      />
      {auth.type === 'basic' && (
        <div className="columns narrow">
          {text('username', 'User name')}
          {credential('password', 'Password', false)}
        </div>
      )}
      {auth.type === 'oauth2' && (
        <>
          {text('token_url', 'Token URL')}
          <div className="columns narrow">
            {text('client_id', 'Client ID')}
            {credential('client_secret', 'Client secret', true)}
            {text('scope', 'Scope', 'Optional, with spaces between several.')}
            {text('audience', 'Audience', 'Optional.')}
          </div>
        </>
      )}
    </>
  );
}
