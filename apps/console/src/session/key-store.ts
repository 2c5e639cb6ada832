import { addressIn, keyInAddress, newPortalId, readAddress } from './address.js';
import {
  IS_FRAMED,
  forgetEveryKey,
  forgetKey,
  keepKey,
  keepPortal,
  keptKey,
  keptPortal,
  onKeyRememberedElsewhere,
  onSignOutElsewhere,
  rememberedKey,
  type Portal,
} from './kept-keys.js';
import { answerOtherTabs, askOtherTabs } from './portal-tabs.js';
import { endStaffSignIn, isStaffToken } from './staff-sign-in.js';

const PORTAL_TOKEN_PREFIX = 'hlp_';
const WAIT_FOR_TABS_MS = 1500;

/** A page stays in the first three states, or in a portal's four, until it is loaded again. */
type SessionState =
  | { name: 'signed out' }
  | { name: 'signed in'; key: string }
  /** The key has expired, or was revoked. */
  | { name: 'key refused' }
  /** The address is a portal's, and this tab waits for another to give it the token. */
  | { name: 'asking for link' }
  | { name: 'link missing' }
  | { name: 'in portal'; portalId: string; key: string }
  | { name: 'link refused' };

const listeners = new Set<() => void>();
let state: SessionState = { name: 'signed out' };

function become(next: SessionState): void {
  state = next;
  for (const listener of listeners) listener();
}

export const sessionState = (): SessionState => state;
export const currentKey = (): string | undefined => ('key' in state ? state.key : undefined);

export function onKeyChange(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function signIn(key: string, options?: { remember: boolean }): void {
  keepKey(key, options);
  become({ name: 'signed in', key });
}

/** Call it when the API has accepted the present key. Only then may a token from the address serve other tabs. */
export function confirmKey(): void {
  if (state.name === 'signed in' && isStaffToken(state.key) && keptKey() === state.key) {
    keepKey(state.key, { remember: true });
  }
}

/** Signs out every tab of this browser. */
export function signOut(): void {
  endStaffSignIn();
  forgetEveryKey();
  become({ name: 'signed out' });
}

/** Call it when the API has refused the present key. */
export function dropKey(): void {
  if (state.name === 'signed in') {
    const { key } = state;
    forgetKey(key);
    become({ name: 'key refused' });
    if (isStaffToken(key)) joinStaffSignIn();
  } else if (state.name === 'in portal') {
    keepPortal({ id: state.portalId });
    become({ name: 'link refused' });
  }
}

/** A browser has one staff sign-in, which the next replaces. So every tab takes the newest, unless it has a key. */
function joinStaffSignIn(): void {
  const [newest, own] = [rememberedKey(), currentKey()];
  if (newest && newest !== own && isStaffToken(newest) && (!own || isStaffToken(own))) signIn(newest);
}

/** Finds the first state, and gives the portal's id if the page is one. It takes a link's key out of the address. */
export function startSession(): string | undefined {
  const given = keyInAddress();
  const portal = given ? portalOf(given) : addressedPortal();
  const settleAddress = (): void => history.replaceState(history.state, '', addressIn(portal?.id));
  settleAddress();
  // A page that frames the portal may renew its token by changing only the fragment.
  addEventListener('popstate', () => (keyInAddress() ? location.reload() : settleAddress()));
  addEventListener('pageshow', ({ persisted }) => persisted && isSuperseded() && location.reload());

  if (portal) {
    startPortal(portal);
  } else {
    const key = given ?? keptKey();
    if (key) signIn(key);
    else become({ name: 'signed out' });
    onSignOutElsewhere(() => become({ name: 'signed out' }));
    onKeyRememberedElsewhere(joinStaffSignIn);
  }
  return portal?.id;
}

/** Back can restore a page from memory, with its key, after someone else has signed in or opened a link in its tab. */
function isSuperseded(): boolean {
  if (state.name === 'signed in') return keptKey() !== state.key;
  // Frames in one page share their storage, so there the kept portal may be a neighbour's.
  return state.name === 'in portal' && !IS_FRAMED && keptPortal()?.id !== state.portalId;
}

function portalOf(key: string): Portal | undefined {
  return key.startsWith(PORTAL_TOKEN_PREFIX) ? { id: newPortalId(), token: key } : undefined;
}

/** The portal that an address without a key is meant for, if any. */
function addressedPortal(): Portal | undefined {
  const { portalId, screen } = readAddress();
  const kept = keptPortal();
  if (portalId) return kept?.id === portalId ? kept : { id: portalId };
  if (keptKey()) return undefined;
  // The console's root always offers the sign-in, unless this tab's portal still works.
  if (screen === '') return kept?.token ? kept : undefined;
  const isLinkWithoutToken = screen.startsWith('?tenant=');
  return kept ?? (isLinkWithoutToken ? { id: newPortalId() } : undefined);
}

function startPortal({ id: portalId, token }: Portal): void {
  const enter = (key: string): void => {
    keepPortal({ id: portalId, token: key });
    become({ name: 'in portal', portalId, key });
  };
  answerOtherTabs(portalId, currentKey);
  if (token) return enter(token);
  if (keptPortal()?.id === portalId) return become({ name: 'link refused' });

  become({ name: 'asking for link' });
  askOtherTabs(portalId, (key) => ['asking for link', 'link missing'].includes(state.name) && enter(key));
  setTimeout(() => state.name === 'asking for link' && become({ name: 'link missing' }), WAIT_FOR_TABS_MS);
}
