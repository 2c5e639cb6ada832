import {
  ActionIcon,
  Anchor,
  Group,
  Text,
  useComputedColorScheme,
  useMantineColorScheme,
} from '@mantine/core';
import { useDidUpdate } from '@mantine/hooks';
import { LogOut, Moon, Sun } from 'lucide-react';
import { useRef, type ReactNode } from 'react';
import { Outlet, useLocation } from 'react-router';
import { UnsavedSecrets } from '../parts/new-secret.js';
import { FORCED_SCHEME } from '../session/address.js';
import { BackToConsole } from '../session/back-to-console.js';
import { sessionState, signOut } from '../session/key-store.js';
import { useSession } from '../session/session.js';
import { Brand } from './brand.js';
import { CrashBarrier } from './crash-barrier.js';
import { Navigation } from './navigation.js';
import { SearchBox } from './search-box.js';

export function Shell(): ReactNode {
  const { isOperator, name, tenant, tenant_name, user, read_only } = useSession();
  const account = tenant_name ?? tenant ?? user ?? (name === 'HOOKLINE_ADMIN_KEY' ? 'Admin key' : name);
  const { pathname } = useLocation();
  const main = useRef<HTMLElement>(null);
  // As after a page load, the keyboard and a screen reader start at the top of a new screen.
  useDidUpdate(() => {
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [pathname]);

  return (
    <div className="shell" data-audience={isOperator ? 'operator' : 'customer'}>
      <header className="top-bar">
        <Anchor component="button" className="skip-link" onClick={() => main.current?.focus()}>
          Skip to content
        </Anchor>
        <Brand />
        {isOperator && <SearchBox />}
        <Group gap="xs" ml="auto">
          <Text c="dimmed">
            {[tenant && user, account, read_only && 'Read-only'].filter(Boolean).join(' · ')}
          </Text>
          {!FORCED_SCHEME && <SchemeSwitch />}
          {sessionState().name === 'in portal' ? (
            <BackToConsole />
          ) : (
            <ActionIcon variant="default" size="lg" aria-label="Sign out" title="Sign out" onClick={signOut}>
              <LogOut size={16} />
            </ActionIcon>
          )}
        </Group>
      </header>
      <Navigation />
      <main className="content" ref={main} tabIndex={-1}>
        {/* Its dialog must not stay open over the next screen, which takes the focus. */}
        <UnsavedSecrets key={`secrets on ${pathname}`} />
        <CrashBarrier key={pathname}>
          <Outlet />
        </CrashBarrier>
      </main>
    </div>
  );
}

function SchemeSwitch(): ReactNode {
  const { setColorScheme } = useMantineColorScheme();
  const other = useComputedColorScheme() === 'dark' ? 'light' : 'dark';
  const label = `Switch to ${other} colours`;
  return (
    <ActionIcon
      variant="default"
      size="lg"
      aria-label={label}
      title={label}
      onClick={() => setColorScheme(other)}
    >
      {other === 'dark' ? <Moon size={16} /> : <Sun size={16} />}
    </ActionIcon>
  );
}
