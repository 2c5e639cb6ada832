const ITEM = 'hookline-key';

export interface KeyState {
  key?: string;
  /** The API refused the last key: it has expired, or was revoked. */
  wasRefused?: boolean;
}

const listeners = new Set<() => void>();
let state: KeyState = { key: inStorage(() => sessionStorage.getItem(ITEM) ?? localStorage.getItem(ITEM)) };

/** A browser may deny storage to a frame. The key then lasts until the frame reloads. */
function inStorage<Value>(access: () => Value | null): Value | undefined {
  try {
    return access() ?? undefined;
  } catch {
    return undefined;
  }
}

function become(next: KeyState): void {
  state = next;
  for (const listener of listeners) listener();
}

export const keyState = (): KeyState => state;
export const currentKey = (): string | undefined => state.key;

export function onKeyChange(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** For this tab alone, unless it is to be remembered. */
export function keepKey(key: string, { remember = false } = {}): void {
  inStorage(() => (remember ? localStorage : sessionStorage).setItem(ITEM, key));
  become({ key });
}

export function dropKey({ wasRefused = false } = {}): void {
  if (state.key === undefined) return;
  inStorage(() => {
    for (const storage of [sessionStorage, localStorage]) {
      if (storage.getItem(ITEM) === state.key) storage.removeItem(ITEM);
    }
  });
  become({ wasRefused });
}

/** A link carries its key in the fragment, which no server sees. It is taken out of the address at once. */
export function watchLinksForKeys(): void {
  const take = (): void => {
    const key = new URLSearchParams(location.hash.slice(1)).get('token');
    if (!key) return;
    history.replaceState(history.state, '', location.pathname + location.search);
    keepKey(key);
  };
  take();
  // A page that frames the portal renews its token by setting the frame's address again.
  addEventListener('hashchange', take);
}
