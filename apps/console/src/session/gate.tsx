import { Button, Text } from '@mantine/core';
import { useEffect, useSyncExternalStore, type ReactNode } from 'react';
import { Link, useSearchParams } from 'react-router';
import { useRead } from '../api/queries.js';
import { useBranding } from '../look/branding.js';
import { Loaded, Loading } from '../parts/loaded.js';
import { BackToConsole } from './back-to-console.js';
import { IS_FRAMED } from './kept-keys.js';
import { confirmKey, onKeyChange, sessionState, signOut } from './key-store.js';
import { SessionContext, sessionOf } from './session.js';
import { SignIn } from './sign-in.js';
import { SignedOutPage } from './signed-out-page.js';

const EXPIRED = { title: 'Your access has expired', cause: 'This link no longer works.' };
const NO_LINK = { title: 'This page needs a new link', cause: 'Its address alone gives no access.' };

/** Shows its children only to someone whose key works. A customer is never asked for a key. */
export function Gate({ children }: { children: ReactNode }): ReactNode {
  const state = useSyncExternalStore(onKeyChange, sessionState);
  switch (state.name) {
    case 'signed in':
    case 'in portal':
      return <Admission key={state.key}>{children}</Admission>;
    case 'signed out':
      return IS_FRAMED ? <NoAccess {...NO_LINK} /> : <SignIn />;
    case 'key refused':
      return IS_FRAMED ? <NoAccess {...EXPIRED} /> : <SignIn wasRefused />;
    case 'asking for link':
      return (
        <SignedOutPage title="Opening">
          <Loading />
        </SignedOutPage>
      );
    case 'link missing':
      return <NoAccess {...NO_LINK} />;
    case 'link refused':
      return <NoAccess {...EXPIRED} />;
  }
}

function NoAccess({ title, cause }: { title: string; cause: string }): ReactNode {
  const { name } = useBranding();
  return (
    <SignedOutPage title={title}>
      <Text>
        {cause} Open the page again from {name} to get a new link.
      </Text>
      <BackToConsole />
    </SignedOutPage>
  );
}

function Admission({ children }: { children: ReactNode }): ReactNode {
  const me = useRead('/api/me', {});
  const [terms] = useSearchParams();
  useEffect(() => {
    if (me.isSuccess) confirmKey();
  }, [me.isSuccess]);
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
        <Text>The console needs a key whose role is admin, read or support.</Text>
        <Button onClick={signOut}>Use another key</Button>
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
