import { Button, Checkbox, Divider, PasswordInput, Text } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { api } from '../api/client.js';
import { sentenceOf } from '../api/problems.js';
import { Form } from '../parts/form.js';
import { SignedOutPage } from './signed-out-page.js';
import { signIn } from './key-store.js';
import { HAS_STAFF_SIGN_IN, staffSignInUrl } from './staff-sign-in.js';

export function SignIn({ wasRefused = false }: { wasRefused?: boolean }): ReactNode {
  const [key, setKey] = useState('');
  const [remember, setRemember] = useState(false);
  const check = useMutation({
    mutationFn: async () => api(key.trim()).get('/api/me'),
    onSuccess: () => signIn(key.trim(), { remember }),
  });
  return (
    <SignedOutPage title="Sign in">
      {wasRefused && <Text>Your access has expired, or your key was revoked.</Text>}
      {HAS_STAFF_SIGN_IN && (
        <>
          <Button component="a" href={staffSignInUrl()}>
            Sign in with single sign-on
          </Button>
          <Divider label="or" />
        </>
      )}
      <Form onSubmit={() => check.mutate()}>
        <PasswordInput
          label="API key"
          description="Use one whose role is admin, read or support."
          required
          autoFocus={!HAS_STAFF_SIGN_IN}
          autoComplete="current-password"
          value={key}
          onChange={({ target }) => setKey(target.value)}
          error={check.error && sentenceOf(check.error)}
          errorProps={{ role: 'alert' }}
        />
        <Checkbox
          label="Stay signed in on this device"
          checked={remember}
          onChange={({ target }) => setRemember(target.checked)}
        />
        <Button type="submit" variant={HAS_STAFF_SIGN_IN ? 'default' : undefined} loading={check.isPending}>
          Sign in
        </Button>
      </Form>
    </SignedOutPage>
  );
}
