// A portal's screens are under `portal/<id>/`. So any address, in any tab, tells whether it is a customer's, and whose.
const CONSOLE_PATH = new URL(document.baseURI).pathname.replace(/\/$/, '');

/** A page that frames the portal can hold it to its own colour scheme. */
export const FORCED_SCHEME = (['light', 'dark'] as const).find(
  (scheme) =>
    scheme === (new URLSearchParams(location.search).get('theme') ?? readAddress().portalId?.split('_')[1]),
);

/** It ends with the link's scheme, if any, so that a reload and a new tab keep that. */
export function newPortalId(): string {
  const id = crypto.getRandomValues(new Uint32Array(2)).reduce((id, part) => id + part.toString(36), '');
  return FORCED_SCHEME ? `${id}_${FORCED_SCHEME}` : id;
}

/** The path that the router's own paths follow. */
export function rootOf(portalId?: string): string {
  return CONSOLE_PATH + (portalId ? `/portal/${portalId}` : '');
}

/** The portal that the page's address names, if any, and the screen with its query. */
export function readAddress(): { portalId?: string; screen: string } {
  const path = location.pathname.slice(CONSOLE_PATH.length + 1);
  const [prefix = '', portalId] = /^portal\/(\w+)\/?/.exec(path) ?? [];
  return { portalId, screen: path.slice(prefix.length) + location.search };
}

/** This screen's address in a portal, or else in the operators' console. */
export function addressIn(portalId?: string): string {
  return `${rootOf(portalId)}/${readAddress().screen}`;
}

/** A link carries its key in the fragment, which no server sees. */
export function keyInAddress(): string | undefined {
  const key = new URLSearchParams(location.hash.slice(1)).get('token');
  return key?.length ? key : undefined;
}
