/**
 * A browser drops the focus when the element that has it is removed or disabled, as many buttons are by their own
 * work. On every screen, this passes it to whatever is now in that place, or gives it back once the button is enabled.
 */
export function keepFocus(): void {
  let focused: HTMLElement | undefined;
  let surroundings: HTMLElement[] = [];
  document.addEventListener('focusin', (event) => {
    focused = event.target as HTMLElement;
    // Dialogs lie outside the root, so this stays with the button that opened one.
    if (focused.closest('#root')) {
      surroundings = event
        .composedPath()
        .filter((node) => node instanceof HTMLElement)
        .slice(1);
    }
  });
  new MutationObserver((changes) => {
    // In a frame, the reader may have moved on to the page around it.
    const isDropped = document.activeElement === document.body && (self === top || document.hasFocus());
    if (!focused || !isDropped) return;
    if (!focused.isConnected) passOn(focused, changes, surroundings);
    else if (changes.some(({ target, type }) => target === focused && type === 'attributes')) {
      takeFocus(focused);
    }
  }).observe(document.body, { childList: true, subtree: true, attributeFilter: ['disabled'] });
}

function passOn(lost: HTMLElement, changes: MutationRecord[], surroundings: HTMLElement[]): void {
  const removal = changes.find(({ removedNodes }) => [...removedNodes].some((node) => node.contains(lost)));
  const place = document.querySelector('[role=dialog]') ?? (removal && placeOf(removal));
  // A dialog can go together with its button. An Enter that was meant for it must not press another.
  const nearby = surroundings.find((element) => element.isConnected && element.closest('main'));
  for (const candidate of [place, nearby, document.querySelector('main')]) {
    if (candidate instanceof HTMLElement && takeFocus(candidate)) return;
  }
}

/** The element that took the place of the removed one, or else its nearest neighbour. */
function placeOf({ target, previousSibling }: MutationRecord): Element | undefined {
  if (!(target instanceof Element) || !target.closest('#root')) return undefined;
  const siblings = [...target.childNodes];
  const next = siblings.findIndex((node) => node === previousSibling) + 1;
  const nearestFirst = [...siblings.slice(next), ...siblings.slice(0, next).reverse()];
  return nearestFirst.filter((node) => node instanceof Element).find(isShown) ?? target;
}

function isShown(element: Element): boolean {
  return element.getClientRects().length > 0;
}

/** What is not a control can have the focus only until it is left. */
function takeFocus(element: HTMLElement): boolean {
  if (element.tabIndex < 0 && !element.hasAttribute('tabindex')) {
    element.tabIndex = -1;
    element.addEventListener('blur', () => element.removeAttribute('tabindex'), { once: true });
  }
  element.focus({ preventScroll: true });
  return document.activeElement === element;
}
