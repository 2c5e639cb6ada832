import { Button, Text } from '@mantine/core';
import { useSyncExternalStore, type ReactNode } from 'react';
import { Link, useSearchParams } from 'react-router';
import { useRead } from '../api/queries.js';
import { Loaded } from '../parts/loaded.js';
import { SignedOutPage } from './signed-out-page.js';
import { dropKey, keyState, onKeyChange } from './key-store.js';
import { SessionContext, sessionOf } from './session.js';
import { SignIn } from './sign-in.js';

/** Shows its children only to someone whose key works. */
export function Gate({ children }: { children: ReactNode }): ReactNode {
  const { key, wasRefused } = useSyncExternalStore(onKeyChange, keyState);
  if (key) return <Admission key={key}>{children}</Admission>;
  return <SignIn wasRefused={wasRefused} />;
}

function Admission({ children }: { children: ReactNode }): ReactNode {
  const me = useRead('/api/me', {});
  const [terms] = useSearchParams();
  if (!me.data) {
    return (
      <SignedOutPage title="Signing in">
        <Loaded query={me}>{() => null}</Loaded>
      </SignedOutPage>
    );
  }

  const session = sessionOf(me.data.data);
  if (session.role === 'publish') {
    return (
      <SignedOutPage title="This key can only publish">
        <Text>The console needs a key whose role is admin or read.</Text>
        <Button onClick={() => dropKey()}>Use another key</Button>
      </SignedOutPage>
    );
  }
  if (!session.isOperator && (terms.get('tenant') ?? session.tenant) !== session.tenant) {
    return (
      <SignedOutPage title="This link is for another account">
        <Text>You have access to {session.tenant_name ?? session.tenant} only.</Text>
        <Button component={Link} to="/">
          Go to your endpoints
        </Button>
      </SignedOutPage>
    );
  }
  return <SessionContext value={session}>{children}</SessionContext>;
}
