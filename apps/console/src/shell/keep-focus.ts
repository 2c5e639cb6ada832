/**
 * A browser drops the focus when the element that has it is removed or disabled, as many buttons are by their own
 * work. On every screen, this passes it to whatever is now in that place, or gives it back once the button is enabled.
 */
export function keepFocus(): void {
  let focused: HTMLElement | undefined;
  document.addEventListener('focusin', ({ target }) => (focused = target as HTMLElement));
  new MutationObserver((changes) => {
    // In a frame, the reader may have moved on to the page around it.
    const isDropped = document.activeElement === document.body && (self === top || document.hasFocus());
    if (!focused || !isDropped) return;
    if (!focused.isConnected) passOn(focused, changes);
    else if (changes.some(({ target, type }) => target === focused && type === 'attributes'))
      takeFocus(focused);
  }).observe(document.body, { childList: true, subtree: true, attributeFilter: ['disabled'] });
}

function passOn(lost: HTMLElement, changes: MutationRecord[]): void {
  const removal = changes.find(({ removedNodes }) => [...removedNodes].some((node) => node.contains(lost)));
  const place = document.querySelector('[role=dialog]') ?? (removal && placeOf(removal));
  for (const candidate of [place, document.querySelector('main')]) {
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
