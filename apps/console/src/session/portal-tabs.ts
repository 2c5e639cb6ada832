// A new tab of a portal gets the token from one that is open. So the token is in no link, and ends with the last tab.
import { IS_FRAMED, type Portal } from './kept-keys.js';

const MIDDLE_BUTTON = 1;

/** A message without a token asks for that portal's. */
const tabs = new BroadcastChannel('hookline-portals');

function onMessage(id: string, listener: (portal: Portal, answer: (portal: Portal) => void) => void): void {
  const receive = ({ origin, data, source }: MessageEvent<Portal | null>): void => {
    if (origin !== location.origin || data?.id !== id) return;
    listener(data, (portal) => (source ? (source as Window).postMessage(portal) : tabs.postMessage(portal)));
  };
  tabs.addEventListener('message', receive);
  addEventListener('message', receive);
}

export function askOtherTabs(id: string, onToken: (token: string) => void): void {
  onMessage(id, ({ token }) => token && onToken(token));
  tabs.postMessage({ id });
  // With no origin named, only a window of this page's own origin receives it.
  (opener as Window | null)?.postMessage({ id });
}

export function answerOtherTabs(id: string, tokenNow: () => string | undefined): void {
  onMessage(id, ({ token }, answer) => !token && tokenNow() && answer({ id, token: tokenNow() }));
  if (!IS_FRAMED) return;
  addEventListener('click', openTabItself);
  addEventListener('auxclick', openTabItself);
}

/** A frame in another site's page shares no channel with tabs, so it opens the tab itself to be its `opener`. */
function openTabItself(event: MouseEvent): void {
  const { target, button, ctrlKey, metaKey, shiftKey } = event;
  const link = target instanceof Element ? target.closest('a') : null;
  const asksForTab = button === MIDDLE_BUTTON || (button === 0 && (ctrlKey || metaKey || shiftKey));
  if (!asksForTab || link?.origin !== location.origin) return;
  event.preventDefault();
  open(link.href);
}
