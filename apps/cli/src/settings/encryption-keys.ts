import { SecretBox, type Settings } from '#core';

export const KEY_VARIABLES = ['HOOKLINE_ENCRYPTION_KEY', 'HOOKLINE_OLD_ENCRYPTION_KEY'];

/** The ids of the keys that these settings hold, the current one first. */
export function knownKeyIds({ encryptionKey, oldEncryptionKey }: Settings): [Buffer, ...Buffer[]] {
  return new SecretBox(encryptionKey, oldEncryptionKey).keyIds;
}

export function holdsKeys(settings: Settings, ids: Buffer[]): boolean {
  const known = knownKeyIds(settings);
  return ids.every((id) => known.some((knownId) => knownId.equals(id)));
}
