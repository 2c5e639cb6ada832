// What the browser keeps of keys and portal links between loads of the page.
const KEY = 'hookline-key';
const PORTAL = 'hookline-portal';
const SIGN_OUT = 'hookline-sign-out';

export const IS_FRAMED = window.parent !== window;

/** One opening of a portal link. Its id is in the address of each screen, and gives no access. */
export interface Portal {
  id: string;
  /** Left out once the API has refused it. */
  token?: string;
}

/** A browser may deny storage to a frame. A key then lasts until the frame reloads. */
function inStorage<Value>(access: () => Value | null): Value | undefined {
  try {
    return access() ?? undefined;
  } catch {
    return undefined;
  }
}

/** A tab notes the latest sign-out beside its key, so the next one ends the key even if the tab is closed or asleep. */
export function keptKey(): string | undefined {
  return inStorage(() => {
    if ((sessionStorage.getItem(SIGN_OUT) ?? '') !== latestSignOut()) sessionStorage.removeItem(KEY);
    return sessionStorage.getItem(KEY) ?? rememberedKey();
  });
}

export function rememberedKey(): string | undefined {
  return IS_FRAMED ? undefined : inStorage(() => localStorage.getItem(KEY));
}

const latestSignOut = (): string => localStorage.getItem(SIGN_OUT) ?? '';

/** For this tab alone, unless it is to be remembered. It replaces the tab's portal, which signing out must not lead to. */
export function keepKey(key: string, { remember = false } = {}): void {
  inStorage(() => {
    sessionStorage.removeItem(PORTAL);
    sessionStorage.setItem(KEY, key);
    sessionStorage.setItem(SIGN_OUT, latestSignOut());
    if (remember) localStorage.setItem(KEY, key);
  });
}

export function forgetKey(key: string): void {
  inStorage(() => {
    for (const storage of [sessionStorage, localStorage]) {
      if (storage.getItem(KEY) === key) storage.removeItem(KEY);
    }
  });
}

export function forgetEveryKey(): void {
  inStorage(() => {
    for (const storage of [sessionStorage, localStorage]) storage.removeItem(KEY);
    localStorage.setItem(SIGN_OUT, String(Date.now()));
  });
}

export function onSignOutElsewhere(listener: () => void): void {
  addEventListener('storage', ({ key }) => key === SIGN_OUT && listener());
}

export function onKeyRememberedElsewhere(listener: () => void): void {
  addEventListener(
    'storage',
    ({ key, storageArea }) => key === KEY && storageArea === localStorage && listener(),
  );
}

/** A tab keeps only its latest portal, so that Back does not lead into an earlier customer's. */
export function keptPortal(): Portal | undefined {
  return inStorage(() => JSON.parse(sessionStorage.getItem(PORTAL) ?? 'null') as Portal | null);
}

export function keepPortal(portal: Portal): void {
  inStorage(() => sessionStorage.setItem(PORTAL, JSON.stringify(portal)));
}
