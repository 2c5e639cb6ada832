// Signing in through the operator's OIDC provider. It ends with a token that the console keeps as it keeps a key.
import { readAddress } from './address.js';

const START = document.querySelector<HTMLMetaElement>('meta[name=staff-sign-in]')?.content;

export const HAS_STAFF_SIGN_IN = START !== undefined;

/** Such a token works only together with a cookie that scripts cannot read. */
export const isStaffToken = (key: string): boolean => key.startsWith('hls_');

/** It leads back to the present screen. */
export function staffSignInUrl(): string {
  return `${START}?${new URLSearchParams({ screen: readAddress().screen })}`;
}

/** If the API cannot be reached, forgetting the token is enough: the cookie alone gives no access. */
export function endStaffSignIn(): void {
  if (!HAS_STAFF_SIGN_IN) return;
  fetch(new URL('../api/sign-in', document.baseURI), { method: 'DELETE', keepalive: true }).catch(
    () => undefined,
  );
}
