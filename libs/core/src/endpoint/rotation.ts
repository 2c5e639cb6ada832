import { DAY } from '../duration.js';

/** Where an endpoint stands in replacing its secret. */
export interface Rotation {
  /** Sealed. It stays here for a moment after it has become the only secret. */
  nextSecret: Buffer | null;
  /** When the latest secret became, or will become, the only one. */
  secretActivatesAt: Date | null;
}

/** Whether two secrets are in use. */
export function isStaged({ nextSecret, secretActivatesAt }: Rotation, now: number): boolean {
  return nextSecret !== null && now < (secretActivatesAt?.getTime() ?? Infinity);
}

/** Until a day after activation, a 401 or 403 may only mean that the receiver is still changing over. */
export function isChangingSecrets({ nextSecret, secretActivatesAt }: Rotation, now: number): boolean {
  return secretActivatesAt ? now < secretActivatesAt.getTime() + DAY : nextSecret !== null;
}
