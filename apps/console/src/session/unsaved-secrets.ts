// The API shows a secret once. So the tab keeps it until its reader says that it is saved, or signs out.
import { readSessionStorageValue } from '@mantine/hooks';
import { useSyncExternalStore } from 'react';
import { currentKey, onKeyChange } from './key-store.js';
import { useSession } from './session.js';

const ITEM = 'hookline-unsaved-secrets';

export interface Secret {
  /** The id of what it belongs to. */
  id: string;
  /** What it is, such as "Signing secret". */
  title: string;
  /** What it is for, such as an endpoint's URL. */
  subject: string;
  text: string;
}

/** A link can bring another tenant's key into the tab, so each secret notes the tenant of the key that made it. */
type Unsaved = Secret & { madeBy: string | null };

const listeners = new Set<() => void>();
let unsaved = readSessionStorageValue<Unsaved[]>({ key: ITEM, defaultValue: [] });

function become(next: Unsaved[]): void {
  unsaved = next;
  try {
    if (next.length > 0) sessionStorage.setItem(ITEM, JSON.stringify(next));
    else sessionStorage.removeItem(ITEM);
  } catch {
    // A browser may deny storage to a frame. The secrets then last until the frame reloads.
  }
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

onKeyChange(() => currentKey() === undefined && become([]));

export function keepSecret(secret: Unsaved): void {
  if (currentKey() !== undefined) become([...unsaved.filter(({ id }) => id !== secret.id), secret]);
}

export function forgetSecret(id: string): void {
  become(unsaved.filter((secret) => secret.id !== id));
}

export function useUnsavedSecrets(): Secret[] {
  const { tenant, mayChange } = useSession();
  return useSyncExternalStore(subscribe, () => unsaved).filter(
    ({ madeBy }) => mayChange && madeBy === tenant,
  );
}
